#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "predstate/detail/copy.hpp"
#include "predstate/learners/probabilities.hpp"
#include "predstate/learners/tree_kernels.hpp"

namespace predstate {

namespace detail {

struct Version1;

/// A binary tree whose leaves add to consecutive outputs, as it is grown.
struct Tree {
  /// The root comes first. A constant tree has one split, whose children are the same leaf.
  std::vector<kernels::TreeSplit> splits{};
  /// Each leaf has `width` values.
  std::vector<float> leaves{};
  Index first_output = 0;
  Index width = 1;

  static void fields(auto& self, auto& archive) {
    archive(self.splits, self.leaves, self.first_output, self.width);
  }
};

}  // namespace detail

/// A constant plus a sum of trees, then a softmax where asked: the predictor of forests and boosted trees.
/// Inputs are compared in single precision.
class TreeEnsemble {
 public:
  static constexpr std::string_view saved_name = "trees";

  TreeEnsemble() = default;
  TreeEnsemble(Index inputs, Vector base, std::vector<detail::Tree> trees, Probabilities link)
      : inputs_(inputs), base_(std::move(base)), link_(link) {
    take(trees);
    std::vector<std::int32_t> places(inputs, -1);
    for (Split& split : splits_) {
      require(split.input >= 0 && split.input < inputs, "a tree reads an input that does not exist");
      std::int32_t& place = places[split.input];
      if (place < 0) {
        place = static_cast<std::int32_t>(used_.size());
        used_.push_back(split.input);
      }
      split.input = place;
    }
    validate();
  }

  [[nodiscard]] Index input_size() const { return inputs_; }
  [[nodiscard]] Index output_size() const { return base_.size(); }
  [[nodiscard]] Index tree_count() const { return std::ssize(roots_); }

  /// Adds to one output, before any softmax.
  void shift(Index output, double amount) { base_(output) += amount; }

  template <class = void>
  void apply(Input inputs, Output outputs, Scratch& scratch) const {
    // A large tree is worth bringing into the cache only for many columns. An odd multiple keeps the inputs
    // of different splits in different cache sets.
    const Index block = roots_.empty() || is_small(0) ? lanes : 33 * lanes;
    for (Index first = 0; first < inputs.cols(); first += block) {
      const Index count = std::min(block, inputs.cols() - first);
      apply_block(inputs.middleCols(first, count), outputs.middleCols(first, count), scratch);
    }
  }

  static void fields(auto& self, auto& archive) {
    archive(self.inputs_, self.used_, self.base_, self.roots_, self.splits_, self.leaves_, self.link_);
  }

  void validate() const {
    require(inputs_ >= 0 && inputs_ <= detail::max_rows && std::ssize(used_) <= inputs_ &&
                link_.input_size() == base_.size(),
            "a tree ensemble has the wrong shape");
    for (const std::int32_t input : used_) {
      require(input >= 0 && input < inputs_, "a tree reads an input that does not exist");
    }
    for (Index tree = 0; tree < tree_count(); ++tree) {
      validate(roots_[tree], end_of(tree));
    }
  }

 private:
  friend detail::Version1;
  using Root = detail::kernels::TreeRoot;
  using Split = detail::kernels::TreeSplit;
  static constexpr Index lanes = detail::swept_columns;

  static std::int32_t narrowed(Index place) {
    require(std::in_range<std::int32_t>(place), "a tree ensemble is too large");
    return static_cast<std::int32_t>(place);
  }

  /// Lays the trees end to end, and frees each as it goes.
  void take(std::vector<detail::Tree>& trees) {
    std::size_t split_count = 0;
    std::size_t leaf_count = 0;
    for (const detail::Tree& tree : trees) {
      split_count += tree.splits.size();
      leaf_count += tree.leaves.size();
    }
    splits_.reserve(split_count);
    leaves_.reserve(leaf_count);
    for (detail::Tree& tree : trees) {
      const Index root = std::ssize(splits_);
      roots_.push_back({narrowed(root), narrowed(tree.first_output), narrowed(tree.width)});
      for (Split split : tree.splits) {
        for (std::int32_t& child : split.children) {
          child = narrowed(child < 0 ? child - std::ssize(leaves_) : child + root);
        }
        splits_.push_back(split);
      }
      leaves_.insert(leaves_.end(), tree.leaves.begin(), tree.leaves.end());
      tree = {};
    }
  }

  [[nodiscard]] std::int32_t end_of(Index tree) const {
    return tree + 1 < tree_count() ? roots_[tree + 1].split : static_cast<std::int32_t>(splits_.size());
  }

  /// Whether a sweep through all its splits beats a walk.
  [[nodiscard]] bool is_small(Index tree) const {
    constexpr Index most_swept_splits = 127;
    return end_of(tree) - roots_[tree].split <= most_swept_splits;
  }

  void validate(const Root& root, Index end) const {
    require(root.split >= 0 && root.split < end && end <= std::ssize(splits_) && root.width > 0 &&
                root.first_output >= 0 && root.first_output <= base_.size() - root.width,
            "a tree has the wrong shape");
    for (Index i = root.split; i < end; ++i) {
      require(splits_[i].input >= 0 && splits_[i].input < std::ssize(used_),
              "a tree reads an input that does not exist");
      for (const Index child : splits_[i].children) {
        require(child < 0 ? ~child + root.width <= std::ssize(leaves_) : child > i && child < end,
                "a tree has a branch that leads nowhere");
      }
    }
  }

  template <class = void>
  [[gnu::flatten]] void apply_block(Input inputs, Output outputs, Scratch& scratch) const {
    namespace kernels = detail::kernels;
    const Index count = inputs.cols();
    const bool is_wide = count >= lanes / 4;
    Temporary<float> values(scratch, is_wide ? detail::round_up(count, lanes) : count, std::ssize(used_));
    if (values.rows() > count) {
      values.setZero();
    }
    for (Index first = 0; values.cols() > 0 && first < count; first += lanes) {
      const Index columns = std::min(lanes, count - first);
      call(kernels::gather_split_inputs, scratch, inputs.middleCols(first, columns), inputs.outerStride(),
           columns, used_, values.cols(), values.middleRows(first, columns), values.rows());
    }
    Temporary<float> sums(scratch, output_size(), count);
    call(kernels::fill, scratch, 0, sums.size(), sums);
    Temporary<std::int32_t> reached(scratch, detail::round_up(count, lanes), 1);
    Temporary<std::int32_t> open(scratch, reached.rows(), 1);
    for (Index first = 0; first < tree_count();) {
      // With few columns, several trees provide the paths that a walk keeps in flight.
      const Index together = is_wide ? 1 : std::min(lanes / count, tree_count() - first);
      const std::span roots(&roots_[first], together);
      if (is_wide && is_small(first) && scratch.recorder() == nullptr) {
        for (Index column = 0; column < count; column += lanes) {
          detail::sweep_tree(splits_.data(), roots_[first].split, end_of(first), values.data() + column,
                             values.rows(), reached.data() + column);
        }
      } else {
        call(kernels::walk_trees, scratch, roots, together, splits_, values, values.rows(), count, reached,
             open);
      }
      call(kernels::add_leaves, scratch, roots, together, leaves_, reached, count, sums, sums.rows());
      first += together;
    }
    for (Index column = 0; column < count; ++column) {
      call(kernels::add_base, scratch, detail::column_of(sums, column), base_, output_size(),
           detail::column_of(outputs, column));
    }
    link_.apply_in_place(outputs, scratch);
  }

  Index inputs_ = 0;
  /// The inputs that some split reads. Splits name their input by its place here.
  std::vector<std::int32_t> used_;
  Vector base_;
  std::vector<Root> roots_;
  std::vector<Split> splits_;
  std::vector<float> leaves_;
  Probabilities link_;
};

}  // namespace predstate
