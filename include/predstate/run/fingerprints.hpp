#pragma once

#include <vector>

namespace predstate::detail {

/// A sample of the steps that a model was trained on, as hashes from which the steps cannot be recovered.
struct Fingerprints {
  /// The hashes, from 0 to 1 and in order, of all stretches whose hash is below `threshold`.
  std::vector<double> hashes{};
  double threshold = 0;

  static void fields(auto& self, auto& archive) { archive(self.hashes, self.threshold); }
};

}  // namespace predstate::detail
