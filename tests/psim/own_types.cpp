#include "fixtures.hpp"
#include "predstate/learners/mapped.hpp"

namespace predstate::psim_tests {
namespace {

/// Weighted least squares from rows, with a predictor type of its own.
struct PlainLeastSquares {
  struct Predictor {
    Matrix weights;
    Vector bias;

    [[nodiscard]] Index input_size() const { return weights.cols(); }
    [[nodiscard]] Index output_size() const { return weights.rows(); }
    void apply(Input inputs, Output outputs, Scratch& /*scratch*/) const {
      outputs = (weights * inputs).colwise() + bias;
    }
    static void fields(auto& self, auto& archive) { archive(self.weights, self.bias); }
  };

  static Predictor fit(const Problem& problem) {
    const Examples& given = problem.training;
    const Affine fitted = regress(given.inputs, given.targets, given.weights, 1e-2);
    return {fitted.weights(), fitted.bias()};
  }
};

/// The inputs, then their mean.
struct WithMean {
  Index size = 0;

  static WithMean fit(const Problem& problem) { return {problem.input_size()}; }
  [[nodiscard]] Index input_size() const { return size; }
  [[nodiscard]] Index output_size() const { return size + 1; }
  void apply(Input inputs, Output outputs, Scratch& /*scratch*/) const {
    outputs.topRows(size) = inputs;
    outputs.row(size) = inputs.colwise().mean();
  }
  static void fields(auto& self, auto& archive) { archive(self.size); }
};

/// Gives back what it was taught, as the weight of each lesson; an example's input is its lesson's number.
struct LessonWeights {
  static Affine fit(const Problem& problem) {
    Affine counts(8, 0);
    for (Index i = 0; i < problem.training.size(); ++i) {
      counts.bias()(static_cast<Index>(problem.training.inputs(0, i))) += problem.training.weights(i);
    }
    counts.bias()(7) = static_cast<double>(problem.training.size());
    return counts;
  }
};

}  // namespace

TEST_CASE("a user's learner and feature map serve as step, window map and combiner, and are saved") {
  const Smach smach{Psim{PlainLeastSquares(), WithMean(), {.horizon = 2}}, linear_psim({.horizon = 1}),
                    Mapped{WithMean(), PlainLeastSquares()}};
  const auto model = smach.fit(oscillator_logs(160, 100));
  CHECK(model.parts().core.forward_size() == 3 * 2 + 2 * 2 + 1);
  CHECK(model.parts().core.backward_size() == 2 * 2 + 2);
  CHECK(excess_error(model, Pass::smoothed) < excess_within(6, Pass::smoothed));

  const Matrix seen = oscillator_logs(1, 50, 7)[0].observations;
  CHECK(from_bytes<decltype(smach)::Model<Values>>(to_bytes(model)).smooth(seen) == model.smooth(seen));
  CHECK_THROWS_WITH(from_bytes<LinearSmach::Model<Values>>(to_bytes(model)), mentions("cannot be used"));
}

TEST_CASE("an aggregate of rows stays within its limit, and each lesson keeps its share of the weight") {
  const Dataset<Values> logs = oscillator_logs(64, 100);
  const Corpus corpus(logs);
  const double memory = GENERATE(1.0, 0.5);
  const Index limit = GENERATE(8000, 100'000);
  Aggregate examples(LessonWeights(), {}, limit);
  for (const double number : {0, 1, 2, 3}) {
    const Lesson lesson = [&](const Batch& batch) {
      return Rows{Matrix::Constant(1, batch.inputs.cols(), number), batch.targets, batch.held_out};
    };
    examples.add(corpus, lesson, memory);
  }
  const Vector weights = examples.fit().bias();
  CHECK(weights(7) == static_cast<double>(std::min<Index>(limit, Index{4} * 5600)));
  for (const int number : {0, 1, 2}) {
    CHECK(weights(number) / weights(3) == Approx(std::pow(memory, 3 - number)).epsilon(0.1));
  }
}

}  // namespace predstate::psim_tests
