#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "predstate/automatic/rungs/bands.hpp"
#include "predstate/automatic/rungs/carried.hpp"
#include "predstate/automatic/rungs/closed_form.hpp"
#include "predstate/automatic/rungs/gated.hpp"
#include "predstate/automatic/rungs/kalman.hpp"
#include "predstate/automatic/rungs/spectral.hpp"
#include "predstate/automatic/rungs/state_space.hpp"
#include "predstate/automatic/rungs/trees.hpp"

namespace predstate::detail {

/// The table of rungs, the cheapest to run first. What a model file may hold is listed in rung_kinds.hpp.
template <class = void>
std::vector<RungRecipe> library_rungs() {
  const auto only_by_name = [](const Contest& /*contest*/) { return 0.0; };
  // A structured rung with a 300th of the closed-form rungs' squared error has found the system.
  const auto unless_solved = [](auto train) {
    return [train](Contest& contest, const Monitor& monitor) {
      if (contest.candidates().size() < 2 || !structured_leader(contest, 300)) {
        train(contest, monitor);
      }
    };
  };
  return {{"linear", linear_work, train_linear<>},
          {"bilinear", bilinear_work, train_bilinear<>},
          {"kernel", only_by_name, train_kernel<>},
          {"carried", carried_work, train_carried_rung<>},
          {"kalman", kalman_work, unless_solved(train_kalman_rung<>)},
          {"state-space", state_space_work, unless_solved(train_state_space_rung<>)},
          {"trees", trees_work, unless_solved(train_trees<>)},
          {"bands", bands_work, unless_solved(train_bands<>)},
          {"gated", gated_work, train_networks<>, train_networks_further<>},
          {"cfst", spectral_work, train_spectral<>}};
}

/// Trains the rungs that the options ask for, until they are done or the fit is stopped.
template <class = void>
void train_rungs(Contest& contest, const FitOptions& options, const Monitor& monitor) {
  std::vector<RungRecipe> rungs = library_rungs();
  const std::size_t first_own = rungs.size();
  rungs.insert(rungs.end(), options.own_rungs.begin(), options.own_rungs.end());
  std::vector<double> work;
  for (const RungRecipe& rung : rungs) {
    const bool is_named = lists(method_names, std::pair(rung.name, options.method));
    work.push_back(options.method == Method::automatic ? rung.work(contest) : is_named ? 1 : 0);
  }
  const double total = std::accumulate(work.begin(), work.end(), 0.0);
  require(total > 0, "unknown method");
  double done = 0;
  for (std::size_t i = 0; i < rungs.size() && (done == 0 || !monitor.stopped()); ++i) {
    const RungRecipe& rung = rungs[i];
    const Monitor share = monitor.part(rung.name, done / total, (done + work[i]) / total);
    if (work[i] > 0 && (!contest.is_decided() || i >= first_own) &&
        !(contest.earlier() != nullptr && rung.train_further && rung.train_further(contest, share))) {
      rung.train(contest, share);
    }
    done += work[i];
  }
}

}  // namespace predstate::detail
