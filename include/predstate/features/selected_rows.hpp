#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "predstate/core/error.hpp"
#include "predstate/core/limits.hpp"
#include "predstate/detail/kernel.hpp"

namespace predstate::detail {

namespace kernels {

PREDSTATE_KERNEL(select_rows, (const real* inputs, const integer* rows, integer count, real* outputs))
({
  for (integer i = 0; i < count; ++i) {
    outputs[i] = inputs[rows[i]];
  }
});

}  // namespace kernels

/// Some of the inputs' rows.
class SelectedRows {
 public:
  static constexpr std::string_view saved_name = "rows";

  SelectedRows() = default;
  SelectedRows(Index inputs, std::vector<Index> rows) : inputs_(inputs), rows_(std::move(rows)) {
    validate();
  }

  [[nodiscard]] Index input_size() const { return inputs_; }
  [[nodiscard]] Index output_size() const { return std::ssize(rows_); }
  [[nodiscard]] const std::vector<Index>& rows() const { return rows_; }

  void apply(Input inputs, Output outputs, Scratch& scratch) const {
    for (Index column = 0; column < inputs.cols(); ++column) {
      call(kernels::select_rows, scratch, column_of(inputs, column), rows_, output_size(),
           column_of(outputs, column));
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.inputs_, self.rows_); }

  void validate() const {
    require(inputs_ >= 0 && inputs_ <= max_rows &&
                std::all_of(rows_.begin(), rows_.end(), [&](Index row) { return row >= 0 && row < inputs_; }),
            "a selected row is not among the inputs");
  }

 private:
  Index inputs_ = 0;
  std::vector<Index> rows_;
};

}  // namespace predstate::detail
