#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include "predstate/detail/deferred.hpp"
#include "predstate/run/affine.hpp"

namespace predstate {

/// Optionally the inputs less an origin, then exp(-|input - centre|^2 / (2 deviation^2)) for each centre.
class GaussianFeatures {
 public:
  static constexpr std::string_view saved_name = "gaussians";

  GaussianFeatures() = default;
  /// `centres` are columns, relative to the origin.
  template <PREDSTATE_DEFERRED>
  GaussianFeatures(Vector origin, const Matrix& centres, double deviation, bool keeps_inputs)
      : origin_(std::move(origin)),
        decay_(0.5 / (deviation * deviation)),
        exponents_(2 * decay_ * centres.transpose(), -decay_ * centres.colwise().squaredNorm().transpose()),
        keeps_inputs_(keeps_inputs) {}

  [[nodiscard]] Index input_size() const { return origin_.size(); }
  [[nodiscard]] Index output_size() const {
    return exponents_.output_size() + (keeps_inputs_ ? input_size() : 0);
  }

  template <class = void>
  void apply(Input inputs, Output outputs, Scratch& scratch) const {
    constexpr Index block = 64;
    for (Index first = 0; first < inputs.cols(); first += block) {
      const Index count = std::min(block, inputs.cols() - first);
      apply_block(inputs.middleCols(first, count), outputs.middleCols(first, count), scratch);
    }
  }

  static void fields(auto& self, auto& archive) {
    archive(self.origin_, self.decay_, self.exponents_, self.keeps_inputs_);
  }

  void validate() const {
    require(exponents_.input_size() == origin_.size(), "a kernel's centres have the wrong size");
  }

 private:
  template <class Scalar = double>
  void apply_block(const auto& inputs, auto outputs, Scratch& scratch) const {
    const MatrixOf<Scalar>& parameters = exponents_.parameters();
    Temporary<Scalar> shifted(scratch, input_size(), inputs.cols());
    Temporary<Scalar> values(scratch, parameters.rows(), inputs.cols());
    shifted = inputs.colwise() - origin_;
    for (Index column = 0; column < inputs.cols(); ++column) {
      values.col(column) = parameters.col(input_size()).array() - decay_ * shifted.col(column).squaredNorm();
    }
    detail::multiply(parameters.leftCols(input_size()), shifted, values, detail::Write::add);
    // Padding keeps every value on the vector path, and the floor keeps products of them from being
    // subnormal.
    for (Index i = 0; i < values.size(); i += detail::row_padding<double>) {
      auto chunk = Eigen::Array<Scalar, detail::row_padding<Scalar>, 1>::Map(values.data() + i);
      chunk = chunk.max(-100.0).min(0.0).exp();
    }
    if (keeps_inputs_) {
      outputs.topRows(input_size()) = shifted;
    }
    outputs.bottomRows(exponents_.output_size()) = values.topRows(exponents_.output_size());
  }

  Vector origin_;
  double decay_ = 1;
  Affine exponents_;
  bool keeps_inputs_ = true;
};

}  // namespace predstate
