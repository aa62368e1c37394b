#include "support/allocations.hpp"
#include "systems.hpp"

namespace {

using SpectralModel = ps::Cfst<>::Model;

const SpectralModel& running_model() {
  static const SpectralModel model =
      quick_cfst().fit(ps::robots::HiddenMarkov().simulate(400, 100, 1), {.forecast = 2});
  return model;
}

}  // namespace

TEST_CASE("a stream gives the causal estimates, and sequences do not disturb each other") {
  const auto test = ps::robots::HiddenMarkov().simulate(7, 60, 2);
  std::vector<Matrix> sequences;
  sequences.reserve(test.size());
  for (Index i = 0; i < test.size(); ++i) {
    sequences.emplace_back(test[i].observations.leftCols(60 - 9 * i));
  }
  const SpectralModel& model = running_model();
  const auto causal = model.estimate(sequences, {.pass = ps::Pass::causal, .uncertainty = true});
  const auto smoothed = model.estimate(sequences, {.uncertainty = true});
  for (Index i = 0; i < test.size(); ++i) {
    CHECK(model.estimate(sequences[i], {.uncertainty = true}).probabilities == smoothed[i].probabilities);
    auto stream = model.stream({.uncertainty = true});
    for (Index t = 0; t < sequences[i].cols(); ++t) {
      CHECK(stream.push(sequences[i].col(t)).probabilities.isApprox(causal[i].probabilities.col(t), 1e-12));
    }
  }
}

#ifdef COUNTS_ALLOCATIONS
TEST_CASE("a stream step allocates nothing") {
  auto stream = running_model().stream({.lag = GENERATE(0, 5), .uncertainty = true});
  const Matrix observations = ps::Random(1).normal(2, 50);
  const Index before = allocation_count();
  for (Index t = 0; t < observations.cols(); ++t) {
    stream.push(observations.col(t));
  }
  const Index after = allocation_count();
  CHECK(after == before);
}
#endif

TEST_CASE("a very long sequence with a gap and a wild reading is tagged as well as short ones") {
  const ps::robots::HiddenMarkov system;
  const auto clean = system.simulate(1, 100'000, 3);
  Matrix observations = clean[0].observations;
  observations.middleCols(500, 50).setConstant(ps::missing);
  observations(0, 900) = 1e9;
  const double error =
      ps::papers::tag_error(clean, [&](const Matrix&) { return running_model().smooth(observations); });
  CHECK(error < 1.2 * smoothing_error(clean, system));
  CHECK(std::isfinite(running_model().log_score(observations).logarithm));
}

TEST_CASE("scores need known tags, one for each step") {
  CHECK_THROWS_WITH(running_model().log_score(Matrix::Zero(2, 2), {"A", "Z"}), mentions("'Z'"));
  CHECK_THROWS_WITH(running_model().log_score(Matrix::Zero(2, 3), {"A"}),
                    mentions("3 steps") && mentions("1 tags"));
}

TEST_CASE("a saved tagger comes back whole") {
  const SpectralModel& model = running_model();
  const auto loaded = ps::from_bytes<SpectralModel>(ps::to_bytes(model));
  const Matrix observations = ps::Random(1).normal(2, 30);
  CHECK(loaded.smooth(observations) == model.smooth(observations));
  CHECK(loaded.forecast(observations, 2) == model.forecast(observations, 2));
  CHECK(loaded.log_score(observations).logarithm == model.log_score(observations).logarithm);
  CHECK(loaded.singular_values() == model.singular_values());
  CHECK(loaded.settings() == model.settings());
}

TEST_CASE("a tagger with any byte changed is refused or runs") {
  const ps::Cfst trainer{ps::RbfCentres{3, {.width = 1}}, {.states = 2, .coupling = 1}};
  const auto logs = ps::robots::HiddenMarkov().simulate(10, 20, 1);
  const std::string body = ps::to_bytes(trainer.fit(logs)).substr(ps::detail::header_size);
  Index refused = 0;
  for (std::size_t i = 0; i < body.size(); ++i) {
    std::string damaged = body;
    damaged[i] = static_cast<char>(damaged[i] ^ (i % 8 == 7 ? 0x7f : 1));
    try {
      const auto model = ps::from_bytes<SpectralModel>(ps::detail::with_header(damaged));
      const Matrix& observations = logs[0].observations;
      const std::size_t steps = model.smooth(observations).size() + model.filter(observations).size();
      const int sign = model.log_score(observations).sign;
      REQUIRE((steps == 40 && std::abs(sign) <= 1));
    } catch (const ps::Error&) {
      ++refused;
    }
  }
  CHECK(refused > 100);
}
