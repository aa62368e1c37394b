#pragma once

#include <string_view>

#include "predstate/detail/copy.hpp"
#include "predstate/detail/scratch.hpp"
#include "predstate/train/problem.hpp"

namespace predstate {

/// The inputs themselves. It is its own fitted form.
class Identity {
 public:
  static constexpr std::string_view saved_name = "identity";

  Identity() = default;
  explicit Identity(Index size) : size_(size) {}

  [[nodiscard]] static Identity fit(const Problem& problem) { return Identity(problem.input_size()); }

  [[nodiscard]] Index input_size() const { return size_; }
  [[nodiscard]] Index output_size() const { return size_; }
  static void apply(Input inputs, Output outputs, Scratch& /*scratch*/) {
    detail::copy_columns(inputs, outputs);
  }

  static void fields(auto& self, auto& archive) { archive(self.size_); }
  void validate() const {
    require(size_ >= 0 && size_ <= detail::max_rows, "an identity map has the wrong size");
  }

 private:
  Index size_ = 0;
};

}  // namespace predstate
