#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "predstate/core/executor.hpp"
#include "predstate/core/source.hpp"

/// Files of raw doubles, one sequence in each. A step is the schema's inputs and then its labels.
class BinaryLogs final : public predstate::Source<predstate::Values> {
 public:
  using Index = predstate::Index;

  BinaryLogs(std::vector<std::string> paths, predstate::Schema schema,
             const predstate::Cluster* cluster = nullptr)
      : paths_(std::move(paths)), schema_(std::move(schema)), cluster_(cluster) {
    for (const std::string& path : paths_) {
      const auto bytes = static_cast<Index>(std::filesystem::file_size(path));
      predstate::require(bytes % step_bytes() == 0, path, " ends in the middle of a step");
      lengths_.push_back(bytes / step_bytes());
    }
  }

  [[nodiscard]] const predstate::Schema& schema() const override { return schema_; }
  [[nodiscard]] const std::vector<std::string>& tag_names() const override { return no_tags_; }
  [[nodiscard]] Index observation_rows() const override { return std::ssize(schema_.input_names); }
  [[nodiscard]] Index label_rows() const override { return std::ssize(schema_.label_names); }
  [[nodiscard]] Index size() const override { return std::ssize(paths_); }
  [[nodiscard]] Index length(Index sequence) const override { return lengths_[sequence]; }
  [[nodiscard]] bool holds(Index sequence) const override {
    return cluster_ == nullptr || sequence % cluster_->size() == cluster_->rank();
  }

  /// Each call has its own stream, because threads read at once.
  [[nodiscard]] predstate::Steps read(Index sequence, Index first, Index count) const override {
    predstate::Matrix steps(observation_rows() + label_rows(), count);
    std::ifstream file(paths_[sequence], std::ios::binary);
    file.seekg(first * step_bytes()).read(reinterpret_cast<char*>(steps.data()), count * step_bytes());
    predstate::require(file.good(), "cannot read ", paths_[sequence]);
    return {steps.topRows(observation_rows()), steps.bottomRows(label_rows())};
  }

 private:
  [[nodiscard]] Index step_bytes() const {
    return (observation_rows() + label_rows()) * Index{sizeof(double)};
  }

  std::vector<std::string> paths_;
  predstate::Schema schema_;
  const predstate::Cluster* cluster_;
  std::vector<Index> lengths_;
  std::vector<std::string> no_tags_;
};
