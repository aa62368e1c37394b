#include "predstate/train/lesson.hpp"
#include "support/catch.hpp"
#include "support/simulated.hpp"

namespace {

/// One noisy sensor, and the step's number as its label.
Logs numbered_logs(Index count, Index steps) {
  Logs logs;
  for (Index i = 0; i < count; ++i) {
    const auto first = static_cast<double>(i * steps);
    logs.push_back({ps::Random(i).normal(1, steps),
                    Vector::LinSpaced(steps, first, first + static_cast<double>(steps - 1)).transpose()});
  }
  return logs;
}

ps::Problem examples_of(const ps::Corpus& corpus, Index most) {
  const auto lesson = [](const ps::Batch& batch) {
    return ps::detail::Rows{batch.inputs, batch.targets, batch.held_out};
  };
  return ps::detail::gather_problem(corpus, lesson, {}, most);
}

/// The numbers of the labelled steps of `numbered_logs` that are held out.
std::vector<Index> held_out_numbers(const Logs& logs, std::uint64_t seed = 0) {
  const auto dataset = dataset_of(logs);
  const ps::Corpus corpus(dataset, {.threads = 1, .seed = seed});
  const Matrix labels =
      corpus.encoding().labels.decoded(examples_of(corpus, corpus.steps()).validation.targets);
  std::vector<Index> numbers(labels.size());
  std::transform(labels.data(), labels.data() + labels.size(), numbers.begin(),
                 [](double n) { return std::lround(n); });
  return numbers;
}

Index count_blocks(const std::vector<Index>& numbers) {
  Index blocks = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    blocks += i == 0 || numbers[i] != numbers[i - 1] + 1 ? 1 : 0;
  }
  return blocks;
}

/// Gives one fixed answer, whatever it is asked.
struct FaultySource final : ps::Source<ps::Tags> {
  ps::Steps answer;
  ps::Schema plain;
  std::vector<std::string> names{"a", "b"};

  explicit FaultySource(ps::Steps steps) : answer(std::move(steps)) {}
  [[nodiscard]] const ps::Schema& schema() const override { return plain; }
  [[nodiscard]] const std::vector<std::string>& tag_names() const override { return names; }
  [[nodiscard]] Index observation_rows() const override { return 1; }
  [[nodiscard]] Index label_rows() const override { return 1; }
  [[nodiscard]] Index size() const override { return 1; }
  [[nodiscard]] Index length(Index /*sequence*/) const override { return 3; }
  [[nodiscard]] ps::Steps read(Index /*sequence*/, Index /*first*/, Index /*count*/) const override {
    return answer;
  }
};

}  // namespace

TEST_CASE("of many sequences, one in eight is held out whole") {
  const std::vector<Index> held = held_out_numbers(numbered_logs(80, 10));
  REQUIRE(held.size() == 100);
  for (std::size_t i = 0; i < held.size(); ++i) {
    CHECK(held[i] % 10 == static_cast<Index>(i % 10));
  }
  CHECK(held != held_out_numbers(numbered_logs(80, 10), 1));
}

TEST_CASE("of few sequences, an eighth is held out in six blocks") {
  const std::vector<Index> held = held_out_numbers(numbered_logs(2, 4800));
  CHECK(std::ssize(held) == Approx(1200).margin(6));
  CHECK(count_blocks(held) == 6);
  CHECK(held_out_numbers(numbered_logs(1, 63)).empty());
}

TEST_CASE("an eighth of the labels is held out wherever they lie") {
  const Index first = GENERATE(0, 1000, 1920);
  Logs logs = numbered_logs(1, 2000);
  logs[0].labels.leftCols(first).setConstant(missing);
  logs[0].labels.rightCols(1920 - first).setConstant(missing);
  const std::vector<Index> held = held_out_numbers(logs);
  REQUIRE(held.size() == 10);
  CHECK(held.front() == first + 40);
}

TEST_CASE("a sample of examples has the size asked for, however sparse the labels") {
  Logs logs = numbered_logs(100, 1000);
  for (ps::Steps& log : logs) {
    for (Index t = 0; t < 1000; ++t) {
      log.labels(t) *= t % 20 == 0 ? 1 : missing;
    }
  }
  const auto dataset = dataset_of(logs);
  const ps::Problem problem = examples_of(ps::Corpus(dataset, {.threads = 1}).sample(10'000), 200);
  CHECK(problem.training.size() + problem.validation.size() == Approx(200).margin(40));
  CHECK(problem.validation.size() > 0);
}

TEST_CASE("a corpus standardises its rows, unmoved by a wild reading") {
  Logs logs = numbered_logs(2, 1000);
  logs[1].observations(500) = 1e9;
  const auto dataset = dataset_of(logs);
  const ps::Batch batch = ps::Corpus(dataset, {.threads = 1}).shard(0);
  for (const Matrix* rows : {&batch.inputs, &batch.targets}) {
    CHECK(rows->mean() == Approx(0).margin(0.01));
    CHECK(rms(*rows) == Approx(1).margin(0.01));
  }
  CHECK(batch.gaps.sum() == 1);
}

TEST_CASE("a source that breaks its promises is refused") {
  const auto prepare = [](const Matrix& observations, const Matrix& tags) {
    return ps::Corpus(FaultySource({observations, tags}), {.threads = 1}).steps();
  };
  CHECK(prepare(Matrix{{1, 2, 3}}, Matrix{{0, 1, missing}}) == 3);
  CHECK_THROWS_WITH(prepare(Matrix{{1, 2}}, Matrix{{0, 1, 0}}),
                    mentions("gave 1 x 2 observations instead of 1 x 3"));
  CHECK_THROWS_WITH(prepare(Matrix{{1, 2, 3}}, Matrix{{0, 2, 0}}), mentions("step 1: the tag number is 2"));
  CHECK_THROWS_WITH(prepare(Matrix{{1, 2, HUGE_VAL}}, Matrix{{0, 1, 0}}),
                    mentions("step 2: observation 0 is infinite"));
}

TEST_CASE("a schema that does not fit the rows, or data past a limit, is refused") {
  const auto prepare = [](const Matrix& observations, const ps::Schema& schema, Index labels = 1) {
    return ps::Corpus(dataset_of({{observations, Matrix::Zero(labels, observations.cols())}}, schema),
                      {.threads = 1})
        .steps();
  };
  const Matrix two = Matrix::Zero(2, 3);
  CHECK_THROWS_WITH(prepare(two, {.input_names = {"a"}}), mentions("1 names for 2 observation rows"));
  CHECK_THROWS_WITH(prepare(two, {.angles = {1}}), mentions("row 1 as an angle"));
  CHECK_THROWS_WITH(prepare(two, {.clock = 2}), mentions("row 2 as the clock"));
  CHECK_THROWS_WITH(prepare(two, {.clock = 1, .categorical = {1}}), mentions("row 1 twice"));
  CHECK_THROWS_WITH(prepare(Matrix{{0, 1.5}}, {.categorical = {0}}),
                    mentions("step 1: observation 0 is categorical"));
  CHECK_THROWS_WITH(prepare(Matrix::Zero(ps::max_channels + 1, 1), {}), mentions("the limit is 10000"));
  CHECK_THROWS_WITH(prepare(two, {}, ps::max_labels + 1), mentions("the limit is 1000"));
  ps::Schema many_categories{.categorical = std::vector<Index>(21)};
  std::iota(many_categories.categorical.begin(), many_categories.categorical.end(), 0);
  CHECK_THROWS_WITH(prepare(Matrix::Constant(21, 1, 999), many_categories),
                    mentions("21000 categories in all"));
}

TEST_CASE("a rare tag is held out if it occurs twice, and trained on if it occurs once") {
  const Index sequences = GENERATE(1, 40);
  const Index place = GENERATE(0, 110, 220, 330, 440, 550, 660, 770);
  const Index length = 4000 / sequences;
  std::vector<std::string> tags(4000, "common");
  tags[place] = tags[(place + 400) % 800] = "twice";
  tags[place + 1150] = "once";
  ps::Dataset<ps::Tags> logs;
  for (auto first = tags.begin(); first != tags.end(); first += length) {
    logs.add(Matrix::Zero(1, length), {first, first + length});
  }
  const Matrix held = ps::Corpus(logs).sum([](const ps::Batch& batch) -> Matrix {
    return ps::detail::select_examples({batch.inputs, batch.targets, batch.held_out}, true)
        .targets.rowwise()
        .sum();
  });
  CAPTURE(sequences, place);
  CHECK(held(1) == 0);
  CHECK(held(2) == 1);
}
