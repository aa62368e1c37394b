#pragma once

#include <concepts>
#include <string>
#include <vector>

#include "predstate/core/limits.hpp"
#include "predstate/core/matrix.hpp"

namespace predstate {

enum class LabelKind { values, tags };

/// Continuous labels: one column a step, NaN where unknown.
struct Values {
  using Labels = Matrix;
  static constexpr LabelKind kind = LabelKind::values;
};

/// Discrete labels: one tag a step, empty where unknown.
struct Tags {
  using Labels = std::vector<std::string>;
  static constexpr LabelKind kind = LabelKind::tags;
};

template <class Policy>
concept LabelPolicy = std::same_as<Policy, Values> || std::same_as<Policy, Tags>;

/// What the rows of the observations and labels mean. A model remembers the schema of its training data.
struct Schema {
  /// Optional: a name for each observation row and each label row.
  std::vector<std::string> input_names{};
  std::vector<std::string> label_names{};
  /// Label rows that are angles: radians if they stay within ±2π, and otherwise in the unit that their values
  /// show. A row that wraps around is recognised without being listed.
  std::vector<Index> angles{};
  /// The same for observation rows.
  std::vector<Index> input_angles{};
  /// The observation row that holds each step's time, or -1 if the steps are evenly spaced.
  Index clock = -1;
  /// Observation rows that hold category numbers 0, 1, 2...
  std::vector<Index> categorical{};
  /// Kept with the model for the program that uses it; the library does not read it.
  std::string note{};
  /// Label rows and observation rows that are angles in degrees, whatever their range.
  std::vector<Index> degrees{};
  std::vector<Index> input_degrees{};
  /// Observation rows that are used even if they advance as steadily as a clock or a counter.
  std::vector<Index> sensors{};
  /// The three label rows of each direction, and the four of each quaternion. Neighbouring rows whose norm is
  /// 1 are recognised without being listed.
  std::vector<std::vector<Index>> directions{};
  std::vector<std::vector<Index>> quaternions{};

  /// The members that are saved, in order.
  static void fields(auto& self, auto& archive) {
    archive(self.input_names, self.label_names, self.angles, self.input_angles, self.clock, self.categorical,
            self.note, self.degrees, self.input_degrees, self.sensors, self.directions, self.quaternions);
  }
};

}  // namespace predstate
