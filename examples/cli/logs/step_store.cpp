#include "cli/logs/step_store.hpp"

#include <algorithm>

namespace predstate::cli {

void StepStore::append(std::span<const double> numbers) {
  if (recent_.size() + numbers.size() > capacity_) {
    if (!file_) {
      file_.emplace(File::temporary());
    }
    file_->write(std::as_bytes(std::span(recent_)));
    in_file_ += recent_.size();
    recent_.clear();
  }
  // Pages that are never written cost no memory, and growing would copy.
  recent_.reserve(capacity_);
  recent_.insert(recent_.end(), numbers.begin(), numbers.end());
}

void StepStore::read(std::size_t first, std::span<double> numbers) const {
  const std::size_t from_file = std::min(numbers.size(), in_file_ - std::min(first, in_file_));
  if (from_file > 0) {
    file_->read_at(first * sizeof(double), std::as_writable_bytes(numbers.first(from_file)));
  }
  if (from_file < numbers.size()) {
    std::copy_n(&recent_[first + from_file - in_file_], numbers.size() - from_file, &numbers[from_file]);
  }
}

}  // namespace predstate::cli
