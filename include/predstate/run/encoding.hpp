#pragma once

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

#include "predstate/run/input_encoder.hpp"
#include "predstate/run/label_coder.hpp"

namespace predstate::detail {

/// The way from a user's units to a model's and back.
struct Encoding {
  Schema schema;
  InputEncoder inputs;
  LabelCoder labels;

  static void fields(auto& self, auto& archive) { archive(self.schema, self.inputs, self.labels); }

  void validate() const {
    check_schema(schema, inputs.observation_rows, labels.label_rows());
    require(inputs.start_rows == 0 || inputs.start_rows == labels.size(),
            "its start label has the wrong size");
  }

  static void check_schema(const Schema& schema, Index observation_rows, Index label_rows) {
    require(observation_rows <= max_channels, "there are ", observation_rows,
            " observation rows; the limit is ", max_channels, ". Each step must be a column");
    require(label_rows <= max_labels, "there are ", label_rows, " label rows; the limit is ", max_labels);
    const auto check_names = [](const std::vector<std::string>& names, Index rows, const char* what) {
      require(names.empty() || std::ssize(names) == rows, "the schema has ", names.size(), " names for ",
              rows, " ", what, " rows");
    };
    check_names(schema.input_names, observation_rows, "observation");
    check_names(schema.label_names, label_rows, "label");
    const auto check_rows = [](const std::vector<Index>& listed, Index rows, const char* what) {
      for (const Index row : listed) {
        require(row >= 0 && row < rows, "the schema names row ", row, " as ", what, ", but there are ", rows,
                " rows");
      }
    };
    check_rows(schema.angles, label_rows, "an angle");
    check_rows(schema.input_angles, observation_rows, "an angle");
    check_rows(schema.degrees, label_rows, "an angle");
    check_rows(schema.input_degrees, observation_rows, "an angle");
    check_rows(schema.sensors, observation_rows, "a sensor");
    check_rows(schema.categorical, observation_rows, "categorical");
    std::vector<Index> taken = schema.angles;
    taken.insert(taken.end(), schema.degrees.begin(), schema.degrees.end());
    const auto check_units = [&](const UnitRows& units, Index size, const char* what) {
      for (const std::vector<Index>& rows : units) {
        require(std::ssize(rows) == size, what, " has ", size, " rows, but the schema gives it ",
                rows.size());
        check_rows(rows, label_rows, what);
        for (const Index row : rows) {
          require(!lists(taken, row), "the schema names label row ", row,
                  " twice among the angles, the directions and the quaternions");
          taken.push_back(row);
        }
      }
    };
    check_units(schema.directions, direction_rows, "a direction");
    check_units(schema.quaternions, quaternion_rows, "a quaternion");
    std::vector<Index> special(schema.clock == -1 ? 0 : 1, schema.clock);
    check_rows(special, observation_rows, "the clock");
    special.insert(special.end(), schema.input_angles.begin(), schema.input_angles.end());
    std::copy_if(schema.input_degrees.begin(), schema.input_degrees.end(), std::back_inserter(special),
                 [&](Index row) { return !lists(schema.input_angles, row); });
    special.insert(special.end(), schema.categorical.begin(), schema.categorical.end());
    std::sort(special.begin(), special.end());
    if (const auto twice = std::adjacent_find(special.begin(), special.end()); twice != special.end()) {
      fail("the schema names observation row ", *twice,
           " twice among the clock, the angles and the categories");
    }
  }
};

}  // namespace predstate::detail
