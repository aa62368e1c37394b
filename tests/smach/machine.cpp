#include <set>

#include "predstate/features/sketch.hpp"
#include "psim/fixtures.hpp"

namespace predstate::psim_tests {
namespace {

/// A linear PSIM that notes the sequences it is given.
struct NotingPsim {
  using Result = LinearPsim::Result;

  std::set<Index>* sequences;

  [[nodiscard]] TrainedFilter<Result> train(const Corpus& corpus, Direction direction,
                                            const Monitor& monitor) const {
    for (const Segment& segment : corpus.segments()) {
      sequences->insert(segment.sequence);
    }
    return linear_psim({.rounds = 1}).train(corpus, direction, monitor);
  }
};

}  // namespace

TEST_CASE("the paper's form holds for the whole machine, wherever it is asked for") {
  const Dataset<Values> logs = oscillator_logs(10, 50);
  const auto bytes = [&](Form filters, Form machine) {
    return to_bytes(
        LinearSmach(linear_psim({.rounds = 2, .form = filters}), Ridge(), {.form = machine}).fit(logs));
  };
  const std::string paper = bytes(Form::paper, Form::paper);
  CHECK((bytes(Form::paper, Form::improved) == paper));
  CHECK((bytes(Form::improved, Form::paper) == paper));
  CHECK((bytes(Form::improved, Form::improved) != paper));
}

TEST_CASE("separate halves never share a sequence, however it is cut") {
  std::set<Index> sequences;
  const Smach smach{NotingPsim{&sequences}, Ridge(), {.separate_halves = true}};
  const TrainingOptions options{.corpus = {.threads = 1, .longest_segment = 50}};
  static_cast<void>(smach.fit(oscillator_logs(4, 200), options));
  CHECK(sequences == std::set<Index>{0, 2});
  CHECK_THROWS_WITH(smach.fit(oscillator_logs(1, 200), options), mentions("at least two sequences"));
}

TEST_CASE("a mapped window learns labels that are never logged together") {
  Logs logs = simulate_logs(oscillator(), 80, 100, 1);
  for (std::size_t run = 0; run < logs.size(); ++run) {
    logs[run].labels.row(static_cast<Index>(run % 2)).setConstant(missing);
  }
  const Smach smach{Psim{Ridge(), Sketch{10}}, Ridge()};
  // Half of the labels at most double the excess, beside the noise of a fit.
  CHECK(excess_error(smach.fit(dataset_of(logs)), Pass::smoothed) <
        2 * excess_error(smach.fit(oscillator_logs(80, 100)), Pass::smoothed) + 0.05);
}

}  // namespace predstate::psim_tests
