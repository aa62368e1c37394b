#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "predstate/core/schema.hpp"
#include "predstate/run/channels.hpp"
#include "predstate/run/unit_codec.hpp"
#include "predstate/train/series.hpp"
#include "predstate/train/statistics.hpp"

// Finds the labels that are directions and quaternions.

namespace predstate::detail {

/// How far from 1 the norm of some rows is on nearly all steps that have them. Infinite if none has.
template <class = void>
double usual_norm_error(const Stretches& stretches, const std::vector<Index>& rows, Index first_row = 0) {
  constexpr Index enough_steps = 1024;
  // The rest may be junk.
  constexpr double nearly_all = 0.85;
  std::vector<double> errors;
  const auto measure = [&](Index i, Index t) {
    double square = 0;
    for (const Index row : rows) {
      square += stretches[i](first_row + row, t) * stretches[i](first_row + row, t);
    }
    // Trackers write zeros while they are lost.
    if (square > 0) {
      errors.push_back(std::abs(std::sqrt(square) - 1));
    }
  };
  for_some_steps(stretches, enough_steps, measure);
  if (std::ssize(errors) < enough_steps / 4) {
    errors.clear();
    for_some_steps(stretches, enough_steps * enough_steps, measure);
  }
  return errors.empty() ? HUGE_VAL : quantile(errors, nearly_all);
}

/// Enough for labels that were rounded to two decimals.
inline constexpr double most_norm_error = 0.01;

/// Whether the rows have norm 1, need each other for that, and take many values, unlike indicators of a
/// class.
template <class = void>
bool are_unit_vector(const Stretches& stretches, const std::vector<Index>& rows, Index first_row) {
  constexpr Index fewest_levels = 16;
  const double error = usual_norm_error(stretches, rows, first_row);
  if (error > most_norm_error) {
    return false;
  }
  Index zero_rows = 0;
  Index levels = 0;
  for (const Index row : rows) {
    std::vector<double> values = Series(stretches, first_row + row).values;
    std::sort(values.begin(), values.end());
    levels = std::max<Index>(levels, std::unique(values.begin(), values.end()) - values.begin());
    std::vector<Index> others = rows;
    std::erase(others, row);
    if (values.front() == 0 && values.back() == 0) {
      ++zero_rows;
    } else if (usual_norm_error(stretches, others, first_row) <= 2 * error) {
      return false;
    }
  }
  // Motion in a plane leaves one row of a direction at 0, and two of a quaternion.
  return levels >= fewest_levels && (zero_rows == 0 || zero_rows == std::ssize(rows) - 2);
}

inline UnitRows listed_units(const Schema& schema) {
  UnitRows units = schema.directions;
  units.insert(units.end(), schema.quaternions.begin(), schema.quaternions.end());
  return units;
}

/// The declared ones, and those among neighbouring rows. The `labels` rows begin at `first_row`.
template <class = void>
UnitRows find_units(const Stretches& stretches, const Schema& schema, Index first_row, Index labels) {
  UnitRows units = listed_units(schema);
  const auto is_free = [&](Index row) {
    return row < labels && !lists(schema.angles, row) && !lists(schema.degrees, row) &&
           std::none_of(units.begin(), units.end(), [&](const auto& rows) { return lists(rows, row); });
  };
  for (const Index size : {quaternion_rows, direction_rows}) {
    for (Index first = 0; first < labels; ++first) {
      std::vector<Index> rows(size);
      std::iota(rows.begin(), rows.end(), first);
      if (std::all_of(rows.begin(), rows.end(), is_free) && are_unit_vector(stretches, rows, first_row)) {
        units.push_back(std::move(rows));
      }
    }
  }
  return units;
}

/// Gives each quaternion the sign that is nearer to the one before it, so that no flip is taken for junk. The
/// result does not depend on the signs that they had.
inline void steady_signs(const UnitRows& units, Output labels) {
  for (const std::vector<Index>& rows : units) {
    for (Index t = 0, last = -1; std::ssize(rows) == quaternion_rows && t < labels.cols(); ++t) {
      double agreement = 0;
      double largest = 0;
      for (const Index row : rows) {
        agreement += labels(row, t) * (last < 0 ? 0 : labels(row, last));
        largest = std::abs(labels(row, t)) > std::abs(largest) ? labels(row, t) : largest;
      }
      const bool is_whole = !std::isnan(agreement) && largest != 0;
      const double sign = (is_whole && agreement != 0 ? agreement : largest) < 0 ? -1 : 1;
      for (const Index row : rows) {
        labels(row, t) *= sign;
      }
      last = is_whole ? t : last;
    }
  }
}

}  // namespace predstate::detail
