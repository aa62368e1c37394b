#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "predstate/core/schema.hpp"
#include "predstate/detail/copy.hpp"
#include "predstate/run/tag_codec.hpp"
#include "predstate/run/unit_codec.hpp"
#include "predstate/run/value_codecs.hpp"

namespace predstate::detail {

namespace kernels {

PREDSTATE_KERNEL(place_labels, (const wide* own, const integer* rows, integer count, wide* labels))
({
  for (integer i = 0; i < count; ++i) {
    labels[rows[i]] = own[i];
  }
});

}  // namespace kernels

/// The codecs of all label rows. The targets are theirs, one after another.
class LabelCoder {
 public:
  using Groups = std::vector<LabelGroup>;

  LabelCoder() = default;

  explicit LabelCoder(Groups groups) : groups_(std::move(groups)) {
    for (const LabelGroup& group : groups_) {
      require(!group.rows.empty() && std::ssize(group.rows) == group.codec->label_rows() &&
                  group.codec->target_rows() > 0,
              "a label codec has the wrong number of rows");
      size_ += group.codec->target_rows();
      by_row_.resize(by_row_.size() + group.rows.size());
    }
    for (const LabelGroup& group : groups_) {
      for (const Index row : group.rows) {
        require(row >= 0 && row < label_rows() && by_row_[row] == nullptr, "each label row needs one codec");
        by_row_[row] = &*group.codec;
      }
      tags_ = tags_ != nullptr ? tags_ : group.codec.as<TagCodec>();
    }
    require(label_rows() > 0 && size_ <= max_rows && (tags_ == nullptr || label_rows() == 1),
            "its labels are described wrongly");
  }

  [[nodiscard]] Index label_rows() const { return std::ssize(by_row_); }
  /// Rows of the targets.
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] const LabelCodec& codec(Index row) const { return *by_row_.at(row); }
  [[nodiscard]] double period(Index row) const { return codec(row).period(); }

  /// The rows of each direction and then of each quaternion, or only of those with `size` rows.
  [[nodiscard]] UnitRows units(Index size = 0) const {
    UnitRows found;
    for (const Index kind : {direction_rows, quaternion_rows}) {
      for (const auto& [rows, codec] : groups_) {
        if (std::ssize(rows) == kind && (size == 0 || size == kind) && codec.as<UnitCodec>() != nullptr) {
          found.push_back(rows);
        }
      }
    }
    return found;
  }

  [[nodiscard]] bool has_tags() const { return tags_ != nullptr; }
  [[nodiscard]] LabelKind kind() const { return has_tags() ? LabelKind::tags : LabelKind::values; }
  /// Empty for values.
  [[nodiscard]] const std::vector<std::string>& tag_names() const {
    static const std::vector<std::string> none;
    return has_tags() ? tags_->names() : none;
  }
  [[nodiscard]] Index classes() const { return std::ssize(tag_names()); }

  [[nodiscard]] Matrix encode(Input labels) const {
    Matrix targets(size(), labels.cols());
    Index first = 0;
    for (const auto& [rows, codec] : groups_) {
      Matrix own(std::ssize(rows), labels.cols());
      for (Index i = 0; i < own.rows(); ++i) {
        copy_columns(labels.middleRows(rows[i], 1), own.middleRows(i, 1));
      }
      codec->encode(own, targets.middleRows(first, codec->target_rows()));
      first += codec->target_rows();
    }
    return targets;
  }

  /// See `LabelCodec::decode`.
  void decode(Input outputs, double power, Output labels, Scratch& scratch) const {
    Index first = 0;
    for (const auto& [rows, codec] : groups_) {
      const auto own_outputs = outputs.middleRows(first, codec->target_rows());
      first += own_outputs.rows();
      if (rows.size() == 1) {
        codec->decode(own_outputs, power, labels.middleRows(rows.front(), 1), scratch);
        continue;
      }
      Temporary own(scratch, std::ssize(rows), labels.cols());
      codec->decode(own_outputs, power, own, scratch);
      for (Index t = 0; t < own.cols(); ++t) {
        call(kernels::place_labels, scratch, column_of(own, t), rows, own.rows(), column_of(labels, t));
      }
    }
  }

  template <class = void>
  [[nodiscard]] Matrix decoded(Input outputs, double power = 1) const {
    Matrix labels(label_rows(), outputs.cols());
    Scratch scratch;
    decode(outputs, power, labels, scratch);
    return labels;
  }

  /// The first target row of a label row's codec.
  [[nodiscard]] Index first_target(Index row) const {
    Index first = 0;
    for (auto group = groups_.begin(); &*group->codec != by_row_.at(row); ++group) {
      first += group->codec->target_rows();
    }
    return first;
  }

  static void fields(const LabelCoder& self, ArchiveWriter& archive) {
    archive(std::ssize(self.groups_));
    for (const LabelGroup& group : self.groups_) {
      archive(group.rows);
      group.codec.write(archive);
    }
  }

  static void fields(LabelCoder& self, ArchiveReader& archive) {
    using Codec = Polymorphic<LabelCodec>;
    Groups groups;
    Index count = 0;
    for (archive(count); count > 0; --count) {
      LabelGroup& group = groups.emplace_back();
      std::string kind;
      archive(group.rows, kind);
      group.codec = kind == ValueCodec::saved_name   ? Codec::read<ValueCodec>(archive)
                    : kind == AngleCodec::saved_name ? Codec::read<AngleCodec>(archive)
                    : kind == UnitCodec::saved_name  ? Codec::read<UnitCodec>(archive)
                    : kind == TagCodec::saved_name   ? Codec::read<TagCodec>(archive)
                                                     : Codec::read_own(archive, kind);
    }
    self = LabelCoder(std::move(groups));
  }

 private:
  Groups groups_;
  /// These point into the codecs, which copies share.
  std::vector<const LabelCodec*> by_row_;
  const TagCodec* tags_ = nullptr;
  Index size_ = 0;
};

}  // namespace predstate::detail
