#include "cli/logs/ragged_rows.hpp"

#include <algorithm>

#include "cli/logs/text.hpp"
#include "predstate/core/error.hpp"

namespace predstate::cli {

RaggedRows::RaggedRows(const Header& header, const Wanted& wanted)
    : columns_(header.names().size()), usual_width_(columns_) {
  std::ranges::transform(header.names(), std::back_inserter(holds_tags_), wanted.may_hold_tags);
}

Fields RaggedRows::fill_out_slowly(Fields row, const Header& header, std::size_t line) {
  for (std::size_t column = filled_; column < std::min(row.size(), columns_); ++column) {
    const std::string_view field = row[column];
    if (!field.empty() &&
        (holds_tags_[column] ||
         (starts_like_a_number(field) ? is_number(field) : truth_value(field).has_value()))) {
      filled_ = column + 1;
    }
  }
  if (only_short_row_ && only_short_row_->width < filled_) {
    fail(only_short_row_->refusal);
  }
  if (row.size() >= columns_) {
    if (!header.fits(row) && !ends_in_remark(row)) {
      fail(header.describe_misfit(row, line));
    }
    writes_empty_last_field_ = writes_empty_last_field_ || row[columns_ - 1].empty();
    return row.first(columns_);
  }
  if (row.size() < usual_width_) {
    if (row.size() < filled_ || filled_ == 0 || (writes_empty_last_field_ && row.back().empty())) {
      fail(header.describe_misfit(row, line));
    }
    if (only_short_row_ && only_short_row_->width == row.size()) {
      usual_width_ = row.size();
      only_short_row_.reset();
    } else if (!only_short_row_ || row.size() < only_short_row_->width) {
      only_short_row_ = {row.size(), header.describe_misfit(row, line)};
    }
  }
  padded_.assign(row.begin(), row.end());
  padded_.resize(columns_);
  return padded_;
}

/// Numbers among the extra fields could be a second row that lost its line end.
bool RaggedRows::ends_in_remark(Fields row) const {
  return filled_ < columns_ && !row[columns_ - 1].empty() &&
         std::ranges::none_of(row.subspan(columns_), is_number);
}

}  // namespace predstate::cli
