#pragma once

#include <optional>

#include "predstate/core/matrix.hpp"

namespace predstate {

enum class SpectralForm {
  /// Past and future are two steps of tags and observations each, whitened. Its error falls towards the
  /// Bayes error as the data grow.
  converging,
  /// The algorithm of Recasens and Quattoni as written: past and future are the features of one observation.
  poster,
  /// The poster's without the inverse of the features' covariance. On indicator features this is the
  /// spectral FST of Balle et al., and with one tag the spectral HMM of Hsu, Kakade and Zhang.
  discrete
};

/// What a spectral tagger was built with.
struct SpectralSettings {
  SpectralForm form = SpectralForm::converging;
  /// The rank of the decomposition.
  Index states = 1;
  /// The ridge on the features' covariance, relative to its mean diagonal.
  double penalty = 1e-2;
  /// Singular values are inverted as d / (d^2 + damping * largest^2).
  double damping = 0;
  /// How far an observation shapes its tag's operator, rather than only scaling it; from 0 to 1.
  double coupling = 1;
  /// How much of a state is kept at each step, the rest being the mean state; from 0 to 1.
  double memory = 1;

  bool operator==(const SpectralSettings&) const = default;

  static void fields(auto& self, auto& archive) {
    archive(self.form, self.states, self.penalty, self.damping, self.coupling, self.memory);
  }
};

/// See `SpectralSettings`. What is 0 or unset is chosen on held-out steps, except that the poster's and the
/// discrete form have no damping, full coupling and full memory.
struct CfstOptions {
  /// It is lowered to the rank that the data support.
  Index states = 0;
  SpectralForm form = SpectralForm::converging;
  std::optional<double> penalty{};
  std::optional<double> damping{};
  std::optional<double> coupling{};
  std::optional<double> memory{};
  /// The most that one copy of the moments may take. Each thread holds up to four.
  Index max_bytes = Index{1} << 28;
};

/// The options that repeat a choice of settings without a search.
inline CfstOptions fixed_options(const SpectralSettings& chosen) {
  return {chosen.states, chosen.form, chosen.penalty, chosen.damping, chosen.coupling, chosen.memory};
}

}  // namespace predstate
