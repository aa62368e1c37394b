// Training a model further without its old logs.

#include "common.hpp"
#include "predstate/train/corpus.hpp"

namespace {

/// A noisy sensor that bends, of a level that wanders around `centre`.
Logs bent_logs(Index count, Index steps, double centre, double spread, double offset, std::uint64_t seed) {
  ps::Random random(seed);
  return changed(Logs(count), [&](ps::Steps& log) {
    log = {Matrix(1, steps), Matrix(1, steps)};
    double level = random.normal();
    for (Index t = 0; t < steps; ++t) {
      level = 0.95 * level + std::sqrt(1 - 0.95 * 0.95) * random.normal();
      log.labels(t) = centre + spread * level;
      log.observations(t) = std::asinh(2 * log.labels(t)) + offset + 0.05 * random.normal();
    }
  });
}

Logs wide_logs(std::uint64_t seed, double offset = 0) { return bent_logs(20, 100, 0, 1, offset, seed); }

const ValueModel& first_model() {
  static const ValueModel model = fit_quickly(dataset_of(wide_logs(1)), Method::automatic);
  return model;
}

ValueModel continued(const Logs& logs, const ValueModel& earlier = first_model()) {
  return fit_quickly(dataset_of(logs), Method::automatic, {}, &earlier);
}

double wide_error(const ValueModel& model, double offset = 0) {
  return error_of(smoothing(model), wide_logs(2, offset));
}

}  // namespace

TEST_CASE("further training keeps what a model knew, and adapts where there is evidence", "[slow]") {
  const ValueModel& first = first_model();
  const Matrix readings = wide_logs(2).front().observations;

  SECTION("too few steps to judge by change nothing") {
    const ValueModel model = continued(bent_logs(1, 60, 1.5, 0.1, 0, 3));
    CHECK(model.summary().continuation == ps::Continuation::kept);
    CHECK(model.smooth(readings) == first.smooth(readings));
    CHECK(model.summary().error == first.summary().error);
  }

  SECTION("logs from a corner of its range cost nothing elsewhere") {
    CHECK(wide_error(continued(bent_logs(1, 600, 1.5, 0.1, 0, 3))) < 1.05 * wide_error(first));
  }

  SECTION("a new range is learned beside the old one, and survives a save, a stream and more training") {
    const ValueModel model = continued(bent_logs(10, 100, 8, 1, 0, 3));
    const Logs far = bent_logs(5, 100, 8, 0.8, 0, 4);
    CHECK(model.summary().continuation == ps::Continuation::adapted);
    CHECK(model.summary().steps == 3000);
    // Answering the middle of the new range has an error of 0.8.
    CHECK(error_of(smoothing(model), far) < std::min(0.4, error_of(smoothing(first), far) / 2));
    CHECK(model.smooth(readings) == first.smooth(readings));

    auto stream = ps::from_bytes<ValueModel>(ps::to_bytes(model)).stream();
    const Matrix filtered = model.filter(far.front().observations);
    for (Index t = 0; t < filtered.cols(); ++t) {
      REQUIRE(stream.push(far.front().observations.col(t)).values(0) == Approx(filtered(t)).margin(1e-12));
    }
    const ValueModel again = continued(bent_logs(2, 100, 0, 1, 0, 5), model);
    CHECK(error_of(smoothing(again), far) < 1.05 * error_of(smoothing(model), far));
  }

  SECTION("a remounted sensor is learned anew") {
    CHECK(wide_error(continued(wide_logs(3, 0.3)), 0.3) < wide_error(first, 0.3) / 2);
  }

  SECTION("it is not scored on steps that it has trained on") {
    Logs mixed = wide_logs(1);
    const Logs fresh = wide_logs(3);
    mixed.insert(mixed.begin() + 7, fresh.begin(), fresh.begin() + 4);
    const auto logs = dataset_of(mixed);
    const ps::Corpus corpus(logs, {.threads = 1}, &first.parts());
    CHECK(corpus.held_out_steps() > 0);
    const ps::Corpus validation = corpus.validation();
    for (const ps::detail::Segment& segment : validation.segments()) {
      CHECK((segment.sequence >= 7 && segment.sequence < 11));
    }

    const ps::Steps whole = wide_logs(1)[4];
    const ValueModel model =
        continued({{whole.observations.rightCols(90), whole.labels.rightCols(90)}, wide_logs(1)[9]});
    CHECK(model.summary().continuation == ps::Continuation::kept);
    CHECK(model.summary().error == first.summary().error);
  }
}
