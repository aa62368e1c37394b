#include <array>
#include <limits>
#include <numbers>

#include "predstate/core/dataset.hpp"
#include "predstate/core/random.hpp"
#include "predstate/filters/bands/band_powers.hpp"
#include "predstate/filters/bands/train/heads.hpp"
#include "predstate/learners/mapped.hpp"
#include "predstate/learners/softmax.hpp"
#include "predstate/smach/smach.hpp"
#include "support/catch.hpp"
#include "support/fitting.hpp"
#include "support/matrices.hpp"
#include "support/thread_cluster.hpp"

namespace {

using ps::detail::BandFilter;

BandFilter unscaled_bands(const ps::BandOptions& options, Index channels) {
  return {options, std::vector<double>(channels * options.bands(), 1), std::vector<double>(channels, 1)};
}

Matrix band_states(const BandFilter& filter, const Matrix& readings) {
  return ps::detail::rolled_out(
      filter, {ps::detail::Packing(1, readings.cols()), ps::Direction::forward, ps::detail::Timing::after},
      readings);
}

/// Two sensors in noise, with offsets of their own in each recording. They hum slowly, and in about one of
/// seven stretches of 300 steps three times as fast, so that no single step tells the tag.
struct Humming {
  static constexpr Index stretch = 300;

  Matrix readings;
  std::vector<std::string> tags;

  Humming(Index steps, std::uint64_t seed, double loudness = 1) {
    ps::Random random(seed);
    readings = random.normal(2, steps);
    const Matrix offsets = 3 * random.normal(2, 1);
    const Index first_fast = random.below(7);
    for (Index t = 0; t < steps; ++t) {
      const bool is_fast = t / stretch % 7 == first_fast;
      const double phase = (is_fast ? 0.9 : 0.3) * static_cast<double>(t);
      readings(0, t) += offsets(0) + loudness * std::sin(phase);
      readings(1, t) += offsets(1) + loudness * std::cos(phase);
      tags.emplace_back(is_fast ? "fast" : "slow");
    }
  }

  /// The share of the steps with this tag that get another.
  [[nodiscard]] double missed(const std::vector<std::string>& estimates, const std::string& tag) const {
    double misses = 0;
    for (std::size_t t = 0; t < tags.size(); ++t) {
      misses += tags[t] == tag && estimates[t] != tag ? 1 : 0;
    }
    return misses / static_cast<double>(std::count(tags.begin(), tags.end(), tag));
  }
};

/// A loudness at which a hundred steps are needed to hear the hum.
constexpr double faint = 0.25;

ps::Dataset<ps::Tags> humming_logs(double loudness = 1) {
  ps::Dataset<ps::Tags> logs;
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    const Humming recording(7 * Humming::stretch, seed, loudness);
    logs.add(recording.readings, recording.tags);
  }
  return logs;
}

/// Ten steps hold ten times the noise's energy, so a tagger need only err near the ends of a stretch.
void check_finds_the_hum(const std::vector<std::string>& estimates, const Humming& truth) {
  CHECK(truth.missed(estimates, "fast") < 0.1);
  CHECK(truth.missed(estimates, "slow") < 0.02);
}

}  // namespace

TEST_CASE("a tone's band powers are those of the transfer functions, at any stride") {
  const ps::BandOptions options{.stride = GENERATE(1, 5), .octaves = 4, .bands_per_octave = GENERATE(1, 4)};
  constexpr double frequency = 0.7;
  Matrix tone(1, 4000);
  for (Index t = 0; t < tone.cols(); ++t) {
    tone(t) = 10 + std::numbers::sqrt2 * std::sin(frequency * static_cast<double>(t));
  }
  const BandFilter filter = unscaled_bands(options, 1);
  const ps::detail::BandShape& shape = filter.shape();
  const Matrix states = band_states(filter, tone);
  const auto per_octave = static_cast<double>(options.bands_per_octave);
  for (Index band = 0; band < shape.bands; ++band) {
    // An analogue resonator, through the bilinear transform.
    const double centre = std::numbers::pi * std::exp2(-static_cast<double>(band) / per_octave);
    const double ratio = std::tan(frequency / 2) / std::tan(centre / 2);
    const double expected = band == 0 ? 2 - 2 * std::cos(frequency)
                                      : 1 / (std::pow(ratio - 1 / ratio, 2) + 2 / std::pow(per_octave, 3));
    const double power = states(shape.pooled + (shape.windows - 1) * shape.width + band, tone.cols() - 1);
    CAPTURE(options.stride, per_octave, band);
    // An average over 64 strides leaves a ripple of about 1%.
    CHECK(std::abs(power / expected - 1) < 0.03);
  }
}

TEST_CASE("no readings give band states or features that are not finite") {
  const ps::BandOptions options{.stride = 2, .octaves = ps::BandOptions::most_octaves, .levels = true};
  const BandFilter filter(options, std::vector<double>(3 * options.bands(), BandFilter::largest_gain),
                          std::vector<double>(3, BandFilter::largest_gain));
  const std::array wild{1e300, -1e300, 0.0, missing, std::numeric_limits<double>::infinity()};
  Matrix readings = Matrix::Zero(3, 500);
  for (Index t = 0; t < readings.cols(); ++t) {
    readings(0, t) = wild[t % wild.size()];
    readings(1, t) = wild[t / 50 % wild.size()];
  }
  const Matrix tape = ps::detail::stacked(band_states(filter, readings), Matrix(Matrix::Zero(3, 500)));
  CHECK(tape.allFinite());
  CHECK(ps::applied(ps::detail::BandReadout(options, 3, false), tape).allFinite());
}

TEST_CASE("band powers refuse wrong settings") {
  CHECK_THROWS_WITH(ps::BandPowers({.stride = 0}), mentions("a stride of 1 to"));
  CHECK_THROWS_WITH(BandFilter({.octaves = 0}, {1, 1}, {1}), mentions("gains"));
  CHECK_THROWS_WITH(BandFilter({.octaves = 0}, {missing}, {1}), mentions("gains"));
  const ps::Smach mismatched{ps::BandPowers(), ps::Mapped(ps::BandFeatures({.levels = true}), ps::Softmax())};
  CHECK_THROWS_WITH(mismatched.fit(humming_logs()), mentions("the same options"));
}

TEST_CASE("a smoothing machine of band powers finds a rare hum, and is saved") {
  const ps::BandOptions options{.stride = 2, .octaves = 5};
  const ps::Smach machine{ps::BandPowers{options}, ps::Mapped{ps::BandFeatures{options}, ps::Softmax{}}};
  const auto model =
      ps::from_bytes<decltype(machine)::Model<ps::Tags>>(ps::to_bytes(machine.fit(humming_logs())));
  const Humming unseen(4200, 9);
  check_finds_the_hum(model.smooth(unseen.readings), unseen);
}

TEST_CASE("fit chooses band powers for a rare hum, and trains no network", "[slow]") {
  const auto model = fit_quickly(humming_logs(), ps::Method::automatic);
  const ps::RungSummary& last = model.summary().rungs.back();
  CHECK(last.name == "bands");
  CHECK(last.weight == 1);
  Humming unseen(4200, 9);
  for (Index i = 0; i < unseen.readings.size(); i += 37) {
    unseen.readings(i) = missing;
  }
  check_finds_the_hum(model.smooth(unseen.readings), unseen);
}

TEST_CASE("with a bias for each recording, a subject's trait does not explain why a tag is absent") {
  // The first feature shows the tag through noise. The second marks the two recordings that lack the tag.
  constexpr Index count = 3000;
  Matrix features = ps::Random(1).normal(2, count);
  ps::detail::ExampleSteps steps{.targets = Matrix::Zero(2, count), .weights = Vector::Ones(count)};
  for (Index i = 0; i < count; ++i) {
    steps.sequences.push_back(i % 6);
    const bool has_trait = i % 6 >= 4;
    const bool is_tagged = !has_trait && i % 5 == 0;
    steps.targets(is_tagged ? 0 : 1, i) = 1;
    features(0, i) += is_tagged ? 2 : 0;
    features(1, i) = has_trait ? 1 : 0;
  }
  const auto logs = humming_logs();
  const ps::detail::BandHeadFitter<> fitter{ps::Corpus(logs)};
  const auto weight_of_trait = [&](bool has_biases) {
    const auto heads =
        fitter.fit(features, steps, {.recording_biases = has_biases}, [](Index /*example*/) { return true; });
    return heads.parts.front().linear.first().weights().col(1).norm();
  };
  CHECK(weight_of_trait(true) < weight_of_trait(false) / 2);
}

TEST_CASE("a faint hum is decimated, and its streams still equal its batches") {
  const auto model = fit_quickly(humming_logs(faint), ps::Method::bands);
  REQUIRE_THAT(model.summary().rungs.back().structure, mentions("decimated by"));
  const Matrix readings = Humming(700, 10).readings;
  const Matrix filtered =
      model.estimate(readings, {.pass = ps::Pass::causal, .uncertainty = true}).probabilities;
  ps::Stream live = model.stream({.uncertainty = true});
  ps::Stream lagged = model.stream({.lag = 21, .uncertainty = true});
  Matrix streamed = filtered;
  Matrix late;
  for (Index t = 0; t < readings.cols(); ++t) {
    streamed.col(t) = live.push(readings.col(t)).probabilities;
    late = lagged.push(readings.col(t)).probabilities;
  }
  CHECK(largest_difference(streamed, filtered) < 1e-9);
  CHECK(largest_difference(late, model.estimate(readings, {.uncertainty = true}).probabilities.col(678)) <
        1e-9);
}

TEST_CASE("a class weight finds more of a faint hum, and leaves its probability true") {
  const auto plain = fit_quickly(humming_logs(faint), ps::Method::bands);
  const auto weighted = fit_quickly(humming_logs(faint), ps::Method::bands, {.class_weights = {{"fast", 6}}});
  const Humming unseen(21'000, 9, faint);
  CHECK(unseen.missed(weighted.smooth(unseen.readings), "fast") <
        unseen.missed(plain.smooth(unseen.readings), "fast"));
  // The weight alone would make the tag's mean probability twice its frequency or more.
  const Matrix probabilities = weighted.estimate(unseen.readings, {.uncertainty = true}).probabilities;
  CHECK(std::abs(7 * probabilities.row(0).mean() - 1) < 0.4);
}

TEST_CASE("the bands follow a noise's strength, alike on any threads and ranks", "[threads]") {
  ps::Random random(1);
  const auto recording = [&] {
    ps::Steps steps{random.normal(1, 1500), Matrix(1, 1500)};
    for (Index t = 0; t < steps.labels.cols(); ++t) {
      steps.labels(t) = std::sin(static_cast<double>(t) / 100);
      steps.observations(t) *= std::exp(steps.labels(t));
    }
    return steps;
  };
  ps::Dataset<ps::Values> logs;
  for (Index i = 0; i < 3; ++i) {
    const ps::Steps steps = recording();
    logs.add(steps.observations, steps.labels);
  }
  const ps::Steps unseen = recording();
  const Matrix alone = fit_quickly(logs, ps::Method::bands).smooth(unseen.observations);
  // The logarithm of a deviation from n readings has a variance of 1 / 2n. It changes little over 25 steps.
  CHECK(rms(alone - unseen.labels) < std::sqrt(1.0 / 50));
  std::array<Matrix, 2> shared;
  run_on_ranks(2, [&](const ps::Cluster& cluster) {
    shared[cluster.rank()] = fit_quickly(RankShare<ps::Values>(logs, cluster.rank()), ps::Method::bands,
                                         {.threads = 2, .cluster = &cluster})
                                 .smooth(unseen.observations);
  });
  CHECK(shared[0] == shared[1]);
  CHECK(largest_difference(shared[0], alone) < 1e-5);
}
