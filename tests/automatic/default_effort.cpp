// What quick effort skips: the bilinear rung, ensembles, longer courses and the last course on all steps. The
// spectral rung has its turn in tags.cpp.

#include "common.hpp"
#include "predstate/automatic/rungs/gated_plan.hpp"
#include "predstate/train/held_out.hpp"

namespace {

const ps::RungSummary& rung_named(const ValueModel& model, const std::string& name) {
  const std::vector<ps::RungSummary>& rungs = model.summary().rungs;
  const auto found = std::ranges::find(rungs, name, &ps::RungSummary::name);
  REQUIRE(found != rungs.end());
  return *found;
}

}  // namespace

TEST_CASE("by default a linear system is smoothed nearly as well as it can be", "[slow]") {
  const ValueModel model = ps::fit(dataset_of(simulate_logs(oscillator(), 32, 60, 1)), {.threads = 1});
  CHECK(error_of(smoothing(model), test_logs()) / error_of(optimal_smoothing, test_logs()) <
        allowance(Method::automatic));
  CHECK(rung_named(model, "bilinear").error > 0);
}

TEST_CASE("on little data the default averages networks, and then learns the held-out steps too", "[slow]") {
  const robots::System system = robots::find_system("pendulum");
  const auto training = dataset_of(simulate_logs(system, 8, 100, 1));
  const Logs logs = simulate_logs(system, 40, 100, 2);
  const ValueModel model = ps::fit(training, {.method = Method::gated, .threads = 1});
  const auto& members = model.parts().core.first().members();
  REQUIRE(members.size() == 3);

  // The square of a mean error is below the mean of the squares, unless the members are all the same.
  double mean_square = 0;
  for (const auto& member : members) {
    auto alone = model.parts();
    alone.core = ps::detail::Ladder(
        ps::detail::WeightedRungs({{member.rung, ps::detail::RowWeights::all(alone.core.output_size(), 1)}}));
    mean_square += std::pow(error_of(smoothing(ps::AnyModel(alone)), logs), 2) / 3;
  }
  const double error = error_of(smoothing(model), logs);
  CHECK(error < 0.999 * std::sqrt(mean_square));
  CHECK(error < error_of(smoothing(fit_quickly(training, Method::linear)), logs));

  const ps::Corpus corpus(training, {.threads = 1});
  const auto held_out = ps::detail::held_out_outputs(ps::detail::scored_steps(corpus),
                                                     evaluation_of(model.parts().core), ps::Pass::smoothed);
  CHECK(ps::detail::score_of(corpus.encoding().labels, held_out).overall < model.summary().error);
}

TEST_CASE("a network that is not to go on stays so on logs of any size") {
  ps::detail::GatedPlan plan;
  ps::detail::suit_wide_inputs(plan);
  ps::detail::scale_to_data(plan, 1e8);
  CHECK(plan.further_updates == 0);
}
