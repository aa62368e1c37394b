#pragma once

#include <vector>

#include "predstate/detail/copy.hpp"
#include "predstate/train/backpropagation.hpp"

namespace predstate::detail {

/// A layer that zeroes a share of its values, in place. Columns take their factors from one pool, which is
/// far cheaper than fresh random numbers.
class Dropout {
 public:
  Dropout(double share, Index longest_column, Random random)
      : factors_(share > 0 ? first_places + longest_column : 0) {
    for (float& factor : factors_) {
      factor = random.uniform() < share ? 0 : static_cast<float>(1 / (1 - share));
    }
  }

  [[nodiscard]] bool drops() const { return !factors_.empty(); }

  template <class = void>
  void forward(OutputOf<float> values, const Random& draws, Backpropagation& context) const {
    if (drops() && values.rows() > 0) {
      mask(values, draws);
      context.remember(values, [=, this, &context] { mask(context.slopes(values), draws); });
    }
  }

 private:
  /// Where in the pool a column may begin: far more places than a batch has columns.
  static constexpr Index first_places = 8192;

  void mask(auto values, Random draws) const {
    for (Index column = 0; column < values.cols(); ++column) {
      values.col(column).array() *=
          Eigen::ArrayXf::Map(factors_.data() + draws.below(first_places), values.rows());
    }
  }

  std::vector<float> factors_;
};

/// A layer that copies its inputs, so that they can be changed for some of their readers.
template <class Context>
OutputOf<float> branch(InputOf<float> values, Context& context) {
  OutputOf<float> copy = context.buffer(values.rows(), values.cols());
  copy_columns(values, copy);
  context.remember(copy, [=, &context] {
    auto slopes = context.slopes(values);
    slopes += context.slopes(copy).topRows(slopes.rows());
  });
  return copy;
}

}  // namespace predstate::detail
