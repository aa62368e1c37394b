#pragma once

#include <string_view>

#include "predstate/core/concepts.hpp"
#include "predstate/core/error.hpp"
#include "predstate/detail/copy.hpp"

namespace predstate {

/// The inputs themselves. It is its own fitted form.
class Identity {
 public:
  static constexpr std::string_view saved_name = "identity";

  Identity() = default;
  explicit Identity(Index size) : size_(size) {}

  /// A template, so that a program that only runs a model needs no definition of `Problem`.
  template <std::same_as<Problem> Given = Problem>
  [[nodiscard]] static Identity fit(const Given& problem) {
    return Identity(problem.input_size());
  }

  [[nodiscard]] Index input_size() const { return size_; }
  [[nodiscard]] Index output_size() const { return size_; }
  static void apply(Input inputs, Output outputs, Scratch& scratch) {
    detail::copy_columns(inputs, outputs, scratch);
  }

  static void fields(auto& self, auto& archive) { archive(self.size_); }
  void validate() const {
    require(size_ >= 0 && size_ <= detail::max_rows, "an identity map has the wrong size");
  }

 private:
  Index size_ = 0;
};

}  // namespace predstate
