#include "fixtures.hpp"
#include "predstate/features/distinct_rows.hpp"

namespace predstate::psim_tests {
namespace {

/// Lanes of 6 and 4 steps. Step t has the label t + 1 and the observation 10 (t + 1).
Batch numbered_batch() {
  Batch batch{Packing(std::vector<Index>{6, 4}), Matrix(1, 10), Matrix(1, 10)};
  for (const Index lane : {0, 1}) {
    batch.packing.pack(lane, Matrix{{1, 2, 3, 4, 5, 6}}, batch.targets);
  }
  batch.inputs = 10 * batch.targets;
  batch.held_out.assign(10, 0);
  return batch;
}

/// The window of the state that has just read step t, or of the start state there.
Vector window_at(const Window& window, Index lane, Index t, Index ahead = 1) {
  const Batch batch = numbered_batch();
  return window.of(batch, ahead).targets.col(batch.packing.column(lane, t));
}

}  // namespace

TEST_CASE("the future window is the paper's f") {
  const Window window{Direction::forward, 3, 2, 1};
  CHECK(window_at(window, 0, 0, 0) == Vector{{1, 2, 3, 10, 20}});
  CHECK(window_at(window, 0, 2) == Vector{{4, 5, 6, 40, 50}});
  CHECK(window_at(window, 1, 0) == Vector{{2, 3, 4, 20, 30}});
  CHECK(window_at(window, 0, 3).hasNaN());
  CHECK(window_at(window, 1, 1).hasNaN());
}

TEST_CASE("the past window is the paper's h, or the mirror image of f") {
  const Window paper{Direction::backward, 3, 2, 1, 1};
  CHECK(window_at(paper, 0, 5) == Vector{{6, 5, 4, 50, 40}});
  CHECK(window_at(paper, 1, 2) == Vector{{3, 2, 1, 20, 10}});
  CHECK(window_at(paper, 1, 1).hasNaN());
  const Window mirrored{Direction::backward, 3, 2, 1};
  CHECK(window_at(mirrored, 0, 5) == Vector{{5, 4, 3, 50, 40}});
  CHECK(window_at(mirrored, 1, 3, 0) == Vector{{4, 3, 2, 40, 30}});
  CHECK(window_at(mirrored, 1, 2).hasNaN());
}

TEST_CASE("a padded window needs only its first label") {
  const Window future{.labels = 3, .observations = 2, .channels = 1, .padded = true};
  CHECK(window_at(future, 1, 2) == Vector{{4, 0, 0, 40, 0}});
  CHECK(window_at(future, 1, 3).hasNaN());
  CHECK(window_at({Direction::backward, 3, 2, 1, 1, true}, 0, 1) == Vector{{2, 1, 0, 10, 0}});
}

TEST_CASE("a window that holds a held-out label is held out") {
  Batch batch = numbered_batch();
  batch.held_out[batch.packing.column(0, 3)] = 1;
  const Rows rows = Window{.labels = 2}.of(batch, 1);
  for (Index t = 0; t < 6; ++t) {
    CHECK((rows.held_out[batch.packing.column(0, t)] != 0) == (t == 1 || t == 2));
  }
}

TEST_CASE("the paper's form starts from the mean of the first windows") {
  const Dataset<Values> logs = oscillator_logs(64, 10);
  const Corpus corpus(logs);
  const Batch batch = corpus.batch(corpus.segments());
  for (const Direction direction : {Direction::forward, Direction::backward}) {
    Rows first = Window{direction, 2, 1, 2, direction == Direction::backward ? 1 : 0}.of(batch, 0);
    keep_steps(batch.packing, direction, first, [](Index t, Index /*length*/) { return t == 0; });
    first.inputs =
        rolled_out(linear_psim({.horizon = 1, .form = Form::paper}).train(corpus, direction).filter,
                   {batch.packing, direction}, batch.inputs);
    const Examples examples = select_examples(first, false);
    REQUIRE(examples.size() == 56);
    CHECK((examples.inputs.colwise() - examples.targets.rowwise().mean()).norm() < 1e-12);
  }
}

TEST_CASE("a window may leave the observations out") {
  const auto model =
      linear_psim({.horizon = 3, .predicts_observations = false}).fit(oscillator_logs(80, 100));
  CHECK(model.parts().core.forward_size() == 8);
  CHECK(excess_error(model, Pass::causal) < excess_within(9, Pass::causal));
}

TEST_CASE("DistinctRows keeps the tags, and the first of rows that differ only in their units") {
  Matrix inputs = Random(1).normal(9, 50);
  inputs.topRows(2).setZero();
  inputs.row(4) = inputs.row(2);
  inputs.row(5) = 0.3 * inputs.row(3).array() + 7;
  inputs.row(6) = inputs.row(3);
  inputs(6, 17) += 1e-3;
  inputs.row(7).setConstant(5);
  const SelectedRows map = from_bytes<SelectedRows>(to_bytes(DistinctRows::fit(
      {.training = {inputs, inputs, Vector::Ones(50)}, .layout = {.classes = 2, .tag_groups = 1}})));
  CHECK(map.rows() == std::vector<Index>{0, 1, 2, 3, 6, 8});
  CHECK(applied(map, inputs).row(4) == inputs.row(6));
  CHECK_THROWS_WITH(SelectedRows(2, {2}), mentions("not among"));
}

}  // namespace predstate::psim_tests
