#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/run/affine.hpp"
#include "predstate/run/history.hpp"

namespace predstate::detail {

/// A linear-Gaussian model of a few neighbouring channels given their past.
struct ChannelGroup {
  History history;
  /// From the history to the next values, and from their errors to uncorrelated errors of unit size.
  Affine predictor;
  Affine whitener;

  [[nodiscard]] Index size() const { return history.input_size(); }

  static void fields(auto& self, auto& archive) { archive(self.history, self.predictor, self.whitener); }

  void validate() const {
    require(size() > 0 && history.state_size() >= size() && predictor.input_size() == history.state_size() &&
                predictor.output_size() == size() && whitener.input_size() == size() &&
                whitener.output_size() == size(),
            "a model of the channels has the wrong shape");
  }
};

/// Predicts standardised channels from their own past. It fills in missing readings, and measures how
/// surprising the others are. Channels are modelled in groups, so the cost is linear in their number.
class Autoregression {
 public:
  Autoregression() = default;
  explicit Autoregression(std::vector<ChannelGroup> groups) : groups_(std::move(groups)) {}

  [[nodiscard]] Index size() const {
    Index total = 0;
    for (const ChannelGroup& group : groups_) {
      total += group.size();
    }
    return total;
  }

  /// The memory at the start of a sequence is this many zeros.
  [[nodiscard]] Index memory_size() const {
    Index total = 0;
    for (const ChannelGroup& group : groups_) {
      total += group.history.state_size() + group.size();
    }
    return total;
  }

  /// Replaces each NaN by its expectation given the past and the step's other channels. `innovations` gets
  /// the whitened prediction errors, unless it has no rows.
  void run(Output values, double* memory, Output innovations, Scratch& scratch) const {
    Index row = 0;
    for (const ChannelGroup& group : groups_) {
      Temporary work(scratch, group.size(), 3);
      for (Index t = 0; t < values.cols(); ++t) {
        step(group, &values(row, t), memory, work, innovations.rows() > 0);
        if (innovations.rows() > 0) {
          copy_values(&work(0, 2), group.size(), &innovations(row, t));
        }
      }
      row += group.size();
      memory += group.history.state_size() + group.size();
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.groups_); }

 private:
  /// The columns of `work` end as the prediction, its error, and the whitened error.
  static void step(const ChannelGroup& group, double* values, double* memory, Temporary<>& work,
                   bool always_predict) {
    const Index size = group.size();
    double* seen = memory + group.history.state_size();
    Index unknown = 0;
    for (Index c = 0; c < size; ++c) {
      if (std::isnan(values[c])) {
        ++unknown;
      } else if (seen[c] == 0) {
        seen[c] = 1;
        group.history.hold(c, values[c], memory);
      }
    }
    if (unknown > 0 || always_predict) {
      group.predictor.apply(Vector::Map(memory, group.history.state_size()), work.col(0));
      for (Index c = 0; c < size; ++c) {
        work(c, 1) = std::isnan(values[c]) ? 0 : values[c] - work(c, 0);
      }
      group.whitener.apply(work.col(1), work.col(2));
    }
    if (unknown > 0) {
      if (unknown < size) {
        condition(group, values, work);
      }
      for (Index c = 0; c < size; ++c) {
        // However long the gap, a filled value strays no further than the last one or a few deviations.
        const double reach = std::max(std::abs(memory[c]), 5.0);
        values[c] = std::isnan(values[c]) ? std::clamp(work(c, 0) + work(c, 1), -reach, reach) : values[c];
      }
    }
    group.history.push(memory, values, memory);
  }

  /// Moves the missing channels' errors to where the whitened error is least, by coordinate descent.
  static void condition(const ChannelGroup& group, const double* values, Temporary<>& work) {
    constexpr int sweeps = 3;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (Index c = 0; c < group.size(); ++c) {
        if (std::isnan(values[c])) {
          const auto direction = group.whitener.parameters().col(c).head(group.size());
          const double move = -direction.dot(work.col(2)) / direction.squaredNorm();
          work(c, 1) += move;
          work.col(2) += move * direction;
        }
      }
    }
  }

  std::vector<ChannelGroup> groups_;
};

}  // namespace predstate::detail
