#include <set>

#include "common.hpp"

TEST_CASE("progress rises to 1 through named stages", "[slow]") {
  std::vector<double> fractions;
  std::set<std::string> stages;
  const auto record = [&](const ps::Progress& progress) {
    fractions.push_back(progress.fraction);
    stages.emplace(progress.stage);
    return true;
  };
  const ValueModel model =
      fit_quickly(dataset_of(few_logs()), Method::automatic, {.threads = 4, .on_progress = record});
  CHECK(std::is_sorted(fractions.begin(), fractions.end()));
  CHECK(fractions.back() == Approx(1));
  CHECK(!model.summary().stopped_early);
  CHECK(stages == std::set<std::string>{"linear", "kalman", "state-space", "trees", "gated", "finishing"});
  double weight = 0;
  for (const ps::RungSummary& rung : model.summary().rungs) {
    weight += rung.weight;
  }
  CHECK(weight == Approx(1));
}

TEST_CASE("the callback stops a fit, which keeps the best model so far", "[threads]") {
  FOR_METHODS(method, Method::automatic, Method::linear, Method::bilinear, Method::kernel, Method::gated);
  int calls = 0;
  const auto stop = [&](const ps::Progress& /*progress*/) { return ++calls < 0; };
  const ValueModel model = fit_quickly(dataset_of(few_logs()), method, {.threads = 2, .on_progress = stop});
  CHECK(calls <= 4);
  CHECK(model.summary().stopped_early);
  CHECK(model.summary().rungs.size() == 1);
  CHECK(model.smooth(gappy_observations(30)).allFinite());
}

TEST_CASE("an exception from the callback ends the fit", "[threads]") {
  const auto interrupt = [](const ps::Progress& /*progress*/) -> bool { throw std::logic_error("enough"); };
  CHECK_THROWS_AS(
      fit_quickly(dataset_of(few_logs()), Method::linear, {.threads = 4, .on_progress = interrupt}),
      std::logic_error);
}
