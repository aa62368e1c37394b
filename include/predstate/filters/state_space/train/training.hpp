#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "predstate/filters/state_space/state_space.hpp"
#include "predstate/filters/state_space/train/search.hpp"
#include "predstate/psim/causal_heads.hpp"
#include "predstate/psim/first_guess.hpp"

namespace predstate::detail {

/// To two figures.
inline std::string in_steps(double steps) {
  constexpr double endless = 1e6;
  const double unit = std::pow(10, std::floor(std::log10(std::clamp(steps, 0.1, endless))) - 1);
  return steps < endless ? concatenate(std::round(steps / unit) * unit) : "endless";
}

inline std::string describe_units(const std::vector<Unit>& units) {
  constexpr std::array names{"soft corner", "soft step", "square", "cube"};
  std::string text;
  for (std::size_t shape = 0; shape < names.size(); ++shape) {
    if (const auto count = std::ranges::count(units, static_cast<int>(shape), &Unit::shape); count > 0) {
      text += concatenate(", ", count, ' ', names[shape], count > 1 ? "s" : "");
    }
  }
  return units.empty() ? ", linear" : text;
}

inline std::string describe_structure(const StateSpaceFilter& filter, const std::vector<Mode>& modes,
                                      Index members) {
  std::string line = concatenate(members > 1 ? concatenate("the mean of ", members, " filters, one of ") : "",
                                 "order ", filter.hidden, describe_units(filter.units));
  if (const Index integrated = filter.integrated_count(); integrated > 0) {
    line += integrated == filter.label_count() ? ", integrated" : ", partly integrated";
  }
  for (const Mode& mode : modes) {
    line += concatenate(&mode == modes.data() ? "; time constants in steps: " : ", ",
                        in_steps(mode.time_constant),
                        mode.period > 0 ? concatenate(" (period ", in_steps(mode.period), ")") : "");
  }
  return line;
}

template <class>
TrainedStateSpace train_state_space(const Corpus& corpus, const StateSpaceOptions& options,
                                    Direction direction, const Monitor& monitor) {
  // The normal equations grow with the square of these.
  constexpr Index most_inputs = 128;
  constexpr Index most_targets = 32;
  // After this many time constants a start has faded below any noise.
  constexpr double settled = 12;
  require(corpus.input_size() <= most_inputs && corpus.target_size() <= most_targets,
          "a state-space filter takes at most ", most_inputs, " inputs and ", most_targets,
          " labels or tags; there are ", corpus.input_size(), " and ", corpus.target_size());
  // Fewer steps than this cannot show any dynamics.
  constexpr Index fewest_steps = 100;
  const StateSpaceOptions still{.order = options.order.value_or(0), .most_units = 0};
  StateSpaceSearch<> search(corpus, corpus.labelled_steps() < fewest_steps ? still : options, direction,
                            monitor);
  const std::vector<StateSpaceFilter> members = search.run();
  TrainedStateSpace trained{{mean_filter(members), search.losses()}};
  const Workshop<>& shop = search.choice().shop();
  for (const StateSpaceFilter& member : members) {
    const std::vector<Mode> modes = modes_of(member, shop.runs().front());
    const double slowest = shop.framing().integrates() ? HUGE_VAL
                           : modes.empty()             ? 0
                                                       : modes.front().time_constant;
    Index& memory = trained.filter.settling_steps;
    memory = std::max(memory,
                      static_cast<Index>(std::min(settled * slowest, static_cast<double>(unlimited_memory))));
    if (&member == members.data()) {
      trained.structure = describe_structure(member, modes, std::ssize(members));
    }
  }
  return trained;
}

/// The forward filter's estimate, plus a linear function of the tape that is fitted to the label `lead` steps
/// on. That function reads neither an integrated label nor a given start, which may lie anywhere.
template <Filter Backward>
Affine correcting_head(const Corpus& corpus, const MessagePassing<StateSpaceFilter, Backward>& filters,
                       Pass pass, Index lead) {
  constexpr Index most_steps = 65'536;
  const StateSpaceFilter& forward = filters.forward;
  const Index labels = forward.label_count();
  const Lesson lesson = [&](const Batch& batch) {
    Rows rows = label_window(batch, batch.targets, Direction::forward, {lead});
    rows.inputs = tape_of(filters, batch, pass);
    for (Index t = 0; t < rows.inputs.cols(); ++t) {
      for (Index label = 0; label < labels; ++label) {
        double& estimate = rows.inputs(forward.hidden + label, t);
        rows.targets(label, t) -= estimate;
        estimate = forward.integrates(label) ? 0 : estimate;
      }
      std::fill(&rows.inputs(0, t) + forward.state_size() + forward.reading_count(),
                &rows.inputs(0, t) + filters.causal_rows(), 0);
    }
    return rows;
  };
  Affine head = pass == Pass::causal && lead == 0
                    ? Affine(labels, filters.causal_rows())
                    : learn_linear(corpus.sample(most_steps).in_context(filters.memory()), lesson);
  for (Index label = 0; label < labels; ++label) {
    head.parameters()(label, forward.hidden + label) += 1;
  }
  return head;
}

template <class>
DrivenSmoother driven_smoother(const Corpus& corpus, StateSpaceFilter forward, Index leads) {
  DrivenSmoother::Filters filters{std::move(forward), {corpus.input_size()}, Timing::after};
  std::vector<Affine> heads;
  heads.reserve(leads);
  for (Index lead = 0; lead < leads; ++lead) {
    heads.push_back(correcting_head(corpus, filters, Pass::causal, lead));
  }
  return {Identity(corpus.input_size()), std::move(filters), heads.front(), heads};
}

template <class>
TwoWaySmoother two_way_smoother(const Corpus& corpus, const DrivenSmoother& driven,
                                StateSpaceFilter backward) {
  const TwoWaySmoother::Filters filters{driven.filters().forward, std::move(backward), Timing::after};
  return {driven.front(), filters, correcting_head(corpus, filters, Pass::smoothed, 0),
          driven.causal_heads()};
}

}  // namespace predstate::detail
