#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "predstate/core/error.hpp"
#include "predstate/core/source.hpp"

namespace predstate {

/// Labelled sequences in memory.
template <LabelPolicy Policy>
class Dataset final : public Source<Policy> {
 public:
  Dataset() = default;
  explicit Dataset(Schema schema) : schema_(std::move(schema)) {}

  /// Adds one sequence of any length, one column a step. A sequence that is refused changes nothing.
  void add(Matrix observations, typename Policy::Labels labels) {
    const Index steps = step_count(labels);
    require(observations.cols() == steps, "sequence ", size(), " has ", observations.cols(),
            " steps of observations (", observations.rows(), " x ", observations.cols(), ") but ", steps,
            " of labels; each step must be a column");
    if (steps == 0) {
      sequences_.emplace_back();
      return;
    }
    check(observations, observation_rows_, "observation");
    Matrix numbers = to_numbers(std::move(labels));
    observation_rows_ = observations.rows();
    label_rows_ = numbers.rows();
    sequences_.push_back({std::move(observations), std::move(numbers)});
  }

  [[nodiscard]] const Steps& operator[](Index sequence) const { return sequences_.at(sequence); }

  [[nodiscard]] const Schema& schema() const override { return schema_; }
  [[nodiscard]] const std::vector<std::string>& tag_names() const override { return tag_names_; }
  [[nodiscard]] Index observation_rows() const override { return observation_rows_; }
  [[nodiscard]] Index label_rows() const override { return label_rows_; }
  [[nodiscard]] Index size() const override { return std::ssize(sequences_); }
  [[nodiscard]] Index length(Index sequence) const override { return (*this)[sequence].labels.cols(); }
  [[nodiscard]] Steps read(Index sequence, Index first, Index count) const override {
    const Steps& whole = (*this)[sequence];
    return {whole.observations.middleCols(first, count), whole.labels.middleCols(first, count)};
  }

 private:
  static Index step_count(const Matrix& labels) { return labels.cols(); }
  static Index step_count(const Tags::Labels& tags) { return std::ssize(tags); }

  void check(const Matrix& values, Index earlier_rows, const char* what) const {
    require(values.rows() > 0, "sequence ", size(), " has no ", what, " rows");
    require(earlier_rows == 0 || values.rows() == earlier_rows, "sequence ", size(), " has ", values.rows(),
            " ", what, " rows but earlier ones have ", earlier_rows, "; each step must be a column");
    detail::refuse_infinities(values, size(), 0, what);
  }

  [[nodiscard]] Matrix to_numbers(Matrix labels) const {
    check(labels, label_rows_, "label");
    return labels;
  }

  Matrix to_numbers(const Tags::Labels& tags) {
    Matrix numbers = Matrix::Constant(1, std::ssize(tags), missing);
    for (Index step = 0; step < numbers.cols(); ++step) {
      if (!tags[step].empty()) {
        const auto [entry, is_new] = tag_numbers_.try_emplace(tags[step], std::ssize(tag_names_));
        if (is_new) {
          tag_names_.push_back(tags[step]);
        }
        numbers(step) = static_cast<double>(entry->second);
      }
    }
    return numbers;
  }

  Schema schema_;
  std::vector<Steps> sequences_;
  std::vector<std::string> tag_names_;
  std::map<std::string, Index> tag_numbers_;
  Index observation_rows_ = 0;
  Index label_rows_ = 0;
};

}  // namespace predstate
