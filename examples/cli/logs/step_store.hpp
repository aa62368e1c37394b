#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cli/logs/file.hpp"

namespace predstate::cli {

/// A list of numbers that only grows. Whenever `memory_bytes` of them have gathered, they move to a
/// temporary file.
class StepStore {
 public:
  explicit StepStore(std::size_t memory_bytes) : capacity_(memory_bytes / sizeof(double)) {}

  void append(std::span<const double> numbers);
  /// Safe from several threads at once.
  void read(std::size_t first, std::span<double> numbers) const;

  [[nodiscard]] std::size_t size() const { return in_file_ + recent_.size(); }
  [[nodiscard]] bool uses_file() const { return file_.has_value(); }

 private:
  std::size_t capacity_;
  std::optional<File> file_;
  std::size_t in_file_ = 0;
  std::vector<double> recent_;
};

}  // namespace predstate::cli
