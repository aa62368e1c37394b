#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "predstate/core/label_codec.hpp"
#include "predstate/core/progress.hpp"

namespace predstate {

/// `automatic` climbs the ladder and blends the rungs that pay; the others name one rung.
enum class Method {
  automatic,
  linear,
  bilinear,
  kernel,
  gated,
  trees,
  cfst,
  state_space,
  kalman,
  carried,
  bands
};

/// Scales the work by counts, never by the clock.
enum class Effort { quick, normal, thorough };

inline constexpr auto method_names =
    std::to_array<std::pair<std::string_view, Method>>({{"auto", Method::automatic},
                                                        {"linear", Method::linear},
                                                        {"bilinear", Method::bilinear},
                                                        {"kernel", Method::kernel},
                                                        {"gated", Method::gated},
                                                        {"trees", Method::trees},
                                                        {"cfst", Method::cfst},
                                                        {"state-space", Method::state_space},
                                                        {"kalman", Method::kalman},
                                                        {"carried", Method::carried},
                                                        {"bands", Method::bands}});

inline constexpr std::array<std::pair<std::string_view, Effort>, 3> effort_names{
    {{"quick", Effort::quick}, {"normal", Effort::normal}, {"thorough", Effort::thorough}}};

class Contest;

/// One row of the table of rungs: how `fit` trains one kind of estimator.
struct RungRecipe {
  /// The method that asks for it alone, and its stage in the progress.
  std::string_view name;
  /// What it costs beside the others, for the progress; 0 if `Method::automatic` is not to try it on these
  /// logs.
  std::function<double(const Contest&)> work;
  /// Enters one candidate or more.
  std::function<void(Contest&, const Monitor&)> train;
  /// Optional, for `refit`: goes on from the earlier model's rungs of this kind. False if there are none.
  std::function<bool(Contest&, const Monitor&)> train_further{};
};

struct FitOptions {
  Method method = Method::automatic;
  Effort effort = Effort::normal;
  /// 0 for one on each core. The model does not depend on it.
  int threads = 0;
  std::uint64_t seed = 0;
  /// How many steps ahead the model is to forecast.
  Index forecast = 0;
  /// Whether the label at each sequence's first step will be given along with the observations.
  bool known_start = false;
  /// How much a miss of each tag costs; 1 for tags that are not listed.
  std::map<std::string, double> class_weights{};
  /// Encoded steps are kept in memory if they fit in this many bytes. The model does not depend on it.
  Index cache_bytes = Index{1} << 28;
  ProgressCallback on_progress{};
  /// The processes that train together. Each calls `fit` with the same options.
  const Cluster* cluster = nullptr;
  /// Rungs that `Method::automatic` tries after the library's, and kinds of label that are tried before them.
  std::vector<RungRecipe> own_rungs{};
  std::vector<LabelRecogniser> own_labels{};
};

}  // namespace predstate
