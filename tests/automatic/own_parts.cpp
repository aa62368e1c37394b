// A rung and a kind of label that the library does not know.

#include "common.hpp"
#include "predstate/automatic/contest.hpp"
#include "predstate/train/label_kinds.hpp"
#include "predstate/train/regression.hpp"

namespace {

/// A straight line in the cube of the first input.
struct CubeEstimator {
  static constexpr std::string_view saved_name = "cube";

  ps::Affine line;

  static Index input_size() { return 1; }
  [[nodiscard]] Index output_size() const { return line.output_size(); }
  static Index leads() { return 1; }
  static Index forward_size() { return 0; }
  static Index backward_size() { return 0; }

  void smooth(const ps::Run& run, ps::Input inputs, ps::Output outputs) const {
    line.apply(Matrix(inputs.topLeftCorner(1, outputs.cols()).array().cube()), outputs, run.scratch);
  }
  void filter(const ps::Run& run, ps::Input inputs, ps::Output outputs) const {
    if (outputs.cols() > 0) {
      smooth(run, inputs, outputs);
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.line); }
};

void train_cube(ps::Contest& contest, const ps::Monitor& /*monitor*/) {
  const ps::Examples steps = contest.examples(10'000).training;
  contest.enter("cube", CubeEstimator{ps::regress(steps.inputs.array().cube().matrix(), steps.targets,
                                                  steps.weights, 1e-12)});
}

/// A positive label that spans decades is learned as its logarithm.
struct Logarithm final : ps::LabelCodec {
  static constexpr std::string_view saved_name = "logarithm";

  [[nodiscard]] Index target_rows() const override { return 1; }
  [[nodiscard]] double scale() const override { return 1; }
  void encode(ps::Input labels, ps::Output targets) const override { targets = labels.array().log(); }
  void decode(ps::Input outputs, double /*power*/, ps::Output labels,
              ps::Scratch& /*scratch*/) const override {
    labels = outputs.array().exp();
  }

  static void fields(auto& /*self*/, auto& /*archive*/) {}
};

std::optional<ps::LabelGroup> recognise_logarithm(const ps::LabelSurvey& survey, Index row) {
  const auto is_positive = [&](const Matrix& labels) { return !(labels.row(row).array() <= 0).any(); };
  return std::ranges::all_of(survey.sample, is_positive) ? std::optional(ps::LabelGroup{{row}, Logarithm()})
                                                         : std::nullopt;
}

}  // namespace

TEST_CASE("a rung and a label codec of one's own are trained, chosen, saved and loaded") {
  // Only together do they give the first label exactly. The readings have mean 0, so their cube stays one.
  const auto labels_of = [](const Matrix& readings) {
    return ps::detail::stacked(readings.array().cube().exp().matrix(), -readings.array().cube().matrix());
  };
  const Matrix half = ps::Random(1).normal(1, 45).array().tanh();
  const Matrix readings = ps::detail::side_by_side({half, -half});
  const ValueModel model =
      fit_quickly(dataset_of({{readings, labels_of(readings)}}), Method::automatic,
                  {.own_rungs = {{"cube", [](const ps::Contest& /*contest*/) { return 0.1; }, train_cube}},
                   .own_labels = {recognise_logarithm}});
  CHECK(model.summary().rungs.back().name == "cube");
  CHECK(model.summary().rungs.back().weight == 1);

  const std::string bytes = ps::to_bytes(model);
  const Matrix others{{-1.2, 0.3, 0.9, 1.1}};
  CHECK(largest_difference(ps::from_bytes<ValueModel, CubeEstimator, Logarithm>(bytes).smooth(others),
                           labels_of(others)) < 1e-9);
  CHECK_THROWS_WITH((ps::from_bytes<ValueModel, Logarithm>(bytes)), mentions("unknown kind 'cube'"));
  CHECK_THROWS_WITH((ps::from_bytes<ValueModel, CubeEstimator>(bytes)), mentions("unknown kind 'logarithm'"));
}
