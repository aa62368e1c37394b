#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "predstate/learners/probabilities.hpp"

namespace predstate {

namespace detail {

/// A binary tree whose leaves add to consecutive outputs.
struct Tree {
  struct Split {
    std::int32_t input = 0;
    float threshold = 0;
    /// For an input up to the threshold, and above it: a later split, or ~(the leaf's place in `leaves`).
    std::array<std::int32_t, 2> children{~0, ~0};

    static void fields(auto& self, auto& archive) {
      archive(self.input, self.threshold, self.children[0], self.children[1]);
    }
  };

  /// The root comes first. A constant tree has one split, whose children are the same leaf.
  std::vector<Split> splits{};
  /// Each leaf has `width` values.
  std::vector<float> leaves{};
  Index first_output = 0;
  Index width = 1;

  static void fields(auto& self, auto& archive) {
    archive(self.splits, self.leaves, self.first_output, self.width);
  }
};

inline void add_to(float* sums, const float* values, Index count) {
  Index i = 0;
  for (; i + 4 <= count; i += 4) {
    Eigen::Array4f::Map(sums + i) += Eigen::Array4f::Map(values + i);
  }
  for (; i < count; ++i) {
    sums[i] += values[i];
  }
}

}  // namespace detail

/// A constant plus a sum of trees, then a softmax where asked: the predictor of forests and boosted trees.
/// Inputs are compared in single precision.
class TreeEnsemble {
 public:
  static constexpr std::string_view saved_name = "trees";

  TreeEnsemble() = default;
  TreeEnsemble(Index inputs, Vector base, std::vector<detail::Tree> trees, Probabilities link)
      : inputs_(inputs), base_(std::move(base)), trees_(std::move(trees)), link_(link) {
    std::vector<std::int32_t> places(inputs, -1);
    for (detail::Tree& tree : trees_) {
      for (detail::Tree::Split& split : tree.splits) {
        require(split.input >= 0 && split.input < inputs, "a tree reads an input that does not exist");
        std::int32_t& place = places[split.input];
        if (place < 0) {
          place = static_cast<std::int32_t>(used_.size());
          used_.push_back(split.input);
        }
        split.input = place;
      }
    }
    validate();
  }

  [[nodiscard]] Index input_size() const { return inputs_; }
  [[nodiscard]] Index output_size() const { return base_.size(); }
  [[nodiscard]] Index tree_count() const { return std::ssize(trees_); }

  void apply(Input inputs, Output outputs, Scratch& scratch) const {
    // A large tree is worth bringing into the cache only for many columns.
    const Index block = trees_.empty() || is_small(trees_.front()) ? lanes : 33 * lanes;
    for (Index first = 0; first < inputs.cols(); first += block) {
      const Index count = std::min(block, inputs.cols() - first);
      apply_block(inputs.middleCols(first, count), outputs.middleCols(first, count), scratch);
    }
  }

  static void fields(auto& self, auto& archive) {
    archive(self.inputs_, self.used_, self.base_, self.trees_, self.link_);
  }

  void validate() const {
    require(inputs_ >= 0 && inputs_ <= detail::max_rows && std::ssize(used_) <= inputs_ &&
                link_.input_size() == base_.size(),
            "a tree ensemble has the wrong shape");
    for (const std::int32_t input : used_) {
      require(input >= 0 && input < inputs_, "a tree reads an input that does not exist");
    }
    for (const detail::Tree& tree : trees_) {
      validate(tree);
    }
  }

 private:
  static constexpr Index lanes = 64;

  static bool is_small(const detail::Tree& tree) { return tree.splits.size() < 128; }

  void validate(const detail::Tree& tree) const {
    require(!tree.splits.empty() && tree.width > 0 && tree.width <= base_.size() && tree.first_output >= 0 &&
                tree.first_output <= base_.size() - tree.width,
            "a tree has the wrong shape");
    for (Index i = 0; i < std::ssize(tree.splits); ++i) {
      const detail::Tree::Split& split = tree.splits[i];
      require(split.input >= 0 && split.input < std::ssize(used_),
              "a tree reads an input that does not exist");
      for (const Index child : split.children) {
        require(child < 0 ? ~child + tree.width <= std::ssize(tree.leaves)
                          : child > i && child < std::ssize(tree.splits),
                "a tree has a branch that leads nowhere");
      }
    }
  }

  void apply_block(Input inputs, Output outputs, Scratch& scratch) const {
    const Index count = inputs.cols();
    const bool wide = count >= lanes / 4;
    Temporary<float> values(scratch, wide ? detail::round_up(count, lanes) : count, std::ssize(used_));
    if (values.rows() > count) {
      values.setZero();
    }
    for (Index first = 0; first < count; first += lanes) {
      for (Index i = 0; i < values.cols(); ++i) {
        const double* from = inputs.data() + used_[i];
        float* to = &values(0, i);
        for (Index column = first, end = std::min(count, first + lanes); column < end; ++column) {
          to[column] = static_cast<float>(from[column * inputs.outerStride()]);
        }
      }
    }
    Temporary<float> sums(scratch, output_size(), count);
    Temporary<std::int32_t> reached(scratch, detail::round_up(count, lanes), 2);
    sums.setZero();
    for (Index first = 0; first < tree_count();) {
      const detail::Tree* trees = &trees_[first];
      const Index together = wide ? 1 : std::min(lanes / count, tree_count() - first);
      if (wide && is_small(*trees)) {
        for (Index column = 0; column < count; column += lanes) {
          sweep(*trees, values.data() + column, values.rows(), &reached(column, 0));
        }
      } else {
        walk(trees, together, values.data(), values.rows(), count, &reached(0, 0), &reached(0, 1));
      }
      for (Index i = 0; i < together; ++i) {
        add_leaves(trees[i], &reached(i * count, 0), count, sums.data(), sums.rows());
      }
      first += together;
    }
    outputs = sums.cast<double>().colwise() + base_;
    link_.apply_in_place(outputs, scratch);
  }

  /// Puts every split to `lanes` columns at once, which for a small tree is faster than following paths.
  static void sweep(const detail::Tree& tree, const float* values, Index stride, std::int32_t* reached) {
    std::array<std::int32_t, lanes> places{};
    std::int32_t place = 0;
    for (const detail::Tree::Split split : tree.splits) {
      const float* value = values + split.input * stride;
      const std::int32_t below = split.children[0];
      const std::int32_t above = split.children[1];
#pragma GCC unroll 8
      for (Index i = 0; i < lanes; ++i) {
        const std::int32_t next = value[i] > split.threshold ? above : below;
        places[i] += (next - place) & -static_cast<std::int32_t>(places[i] == place);
      }
      ++place;
    }
    std::copy(places.begin(), places.end(), reached);
  }

  /// Follows the paths of all columns through all given trees a level at a time, so that no step waits for
  /// the one before it.
  static void walk(const detail::Tree* trees, Index tree_count, const float* values, Index stride,
                   Index columns, std::int32_t* reached, std::int32_t* open) {
    constexpr int column_bits = 16;
    Index open_count = 0;
    for (Index tree = 0; tree < tree_count; ++tree) {
      for (Index column = 0; column < columns; ++column) {
        reached[open_count] = 0;
        open[open_count++] = static_cast<std::int32_t>(tree << column_bits | column);
      }
    }
    while (open_count > 0) {
      Index kept = 0;
      for (Index i = 0; i < open_count; ++i) {
        const std::int32_t path = open[i];
        const Index tree = path >> column_bits;
        const Index column = path & ((1 << column_bits) - 1);
        std::int32_t& place = reached[tree * columns + column];
        const detail::Tree::Split& split = trees[tree].splits[place];
        const std::int32_t next = split.children[values[split.input * stride + column] > split.threshold];
        place = next;
        open[kept] = path;
        kept += next >= 0;
      }
      open_count = kept;
    }
  }

  static void add_leaves(const detail::Tree& tree, const std::int32_t* reached, Index columns, float* sums,
                         Index stride) {
    sums += tree.first_output;
    const float* leaves = tree.leaves.data();
    if (tree.width < 4) {
      for (Index k = 0; k < tree.width; ++k) {
        for (Index column = 0; column < columns; ++column) {
          sums[column * stride + k] += leaves[~reached[column] + k];
        }
      }
      return;
    }
    for (Index column = 0; column < columns; ++column) {
      detail::add_to(sums + column * stride, leaves + ~reached[column], tree.width);
    }
  }

  Index inputs_ = 0;
  /// The inputs that some split reads. Splits name their input by its place here.
  std::vector<std::int32_t> used_;
  Vector base_;
  std::vector<detail::Tree> trees_;
  Probabilities link_;
};

}  // namespace predstate
