#pragma once

// What is recorded beside each committed model.

#include <filesystem>
#include <fstream>

#include "predstate/run/sequence_model.hpp"

/// The smoothed and the causal estimates with their uncertainty, all in one matrix.
template <class Model>
predstate::Matrix outputs_of(const Model& model, const predstate::Matrix& observations) {
  using predstate::Matrix;
  Matrix all(0, observations.cols());
  for (const predstate::Pass pass : {predstate::Pass::smoothed, predstate::Pass::causal}) {
    const Matrix start = Matrix::Ones(model.needs_start() ? model.label_rows() : 0, 1);
    const auto estimates = model.estimate(observations, {.pass = pass, .uncertainty = true, .starts = start});
    for (const Matrix* part :
         {&estimates.values, &estimates.deviation, &estimates.high, &estimates.probabilities}) {
      all = part->rows() > 0 ? predstate::detail::stacked(all, *part) : all;
    }
  }
  return all;
}

/// The two sizes, then a line for each column.
inline void write_matrix(std::ostream& file, const predstate::Matrix& values) {
  file.precision(8);
  file << values.rows() << ' ' << values.cols() << '\n';
  for (predstate::Index i = 0; i < values.size(); ++i) {
    file << values(i) << ((i + 1) % values.rows() == 0 ? '\n' : ' ');
  }
}

inline predstate::Matrix read_matrix(std::istream& file) {
  predstate::Index rows = 0;
  predstate::Index columns = 0;
  file >> rows >> columns;
  predstate::Matrix values(rows, columns);
  std::string number;
  for (predstate::Index i = 0; i < values.size() && file >> number; ++i) {
    values(i) = std::stod(number);
  }
  predstate::require(!file.fail(), "the recorded outputs are cut short");
  return values;
}
