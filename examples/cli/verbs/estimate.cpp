#include <deque>
#include <iostream>

#include "cli/logs/signals.hpp"
#include "cli/logs/text.hpp"
#include "cli/logs/writer.hpp"
#include "cli/verbs/estimation.hpp"
#include "cli/verbs/overwrite.hpp"

namespace predstate::cli {
namespace {

/// The first log's key columns, then the labels, their forecasts, and the uncertainty of both.
class EstimateWriter final : public EstimateListener {
 public:
  /// A live filter's rows cannot be read again, so its answers are kept however it ends.
  EstimateWriter(const LoadedModel& loaded, const std::string& path, bool live)
      : loaded_(loaded),
        path_(path),
        writer_(path),
        keeps_answers_(live && writer_.file().is_draft()),
        replaces_data_(holds_data(path)) {
    if (keeps_answers_) {
      end_input_on_signal();
    }
  }

  void on_log(const LogReader& log) override {
    const Header& header = log.table().header();
    const auto sequence = log.sequence_column();
    if (!key_names_) {
      key_names_ = log.clock_names(loaded_.layout);
      has_sequence_key_ = sequence.has_value();
      if (sequence) {
        const LogLayout& layout = loaded_.layout;
        key_names_->insert(key_names_->begin(),
                           header.has(layout.sequence) ? layout.sequence : layout.spare_sequence);
      }
    }
    key_columns_.clear();
    for (const std::string& name : *key_names_) {
      const std::vector<std::size_t> columns = header.find_all(name);
      key_columns_.push_back(columns.empty() ? std::nullopt : std::optional(columns[0]));
    }
    if (has_sequence_key_) {
      key_columns_[0] = sequence;
    }
  }

  void on_row(LogReader& log) override {
    for (const auto& column : key_columns_) {
      waiting_keys_.emplace_back(column ? unguard(log.table().row()[*column]) : "");
    }
  }

  void on_estimate(const StepEstimate& estimate) override {
    if (!std::exchange(has_header_, true)) {
      write_header(estimate);
    }
    for (std::size_t key = 0; key < key_columns_.size(); ++key) {
      writer_.text(waiting_keys_.front());
      waiting_keys_.pop_front();
    }
    for (const double value : estimate.values) {
      loaded_.has_tags() ? writer_.text(tags().at(static_cast<std::size_t>(value))) : writer_.number(value);
    }
    for (std::size_t row = 0; row < estimate.deviation.size(); ++row) {
      for (const double value : {estimate.deviation[row], estimate.low[row], estimate.high[row]}) {
        writer_.number(value);
      }
    }
    for (const double probability : estimate.probabilities) {
      writer_.number(probability);
    }
    writer_.end_row();
  }

  void on_wait() override {
    writer_.file().flush();
    if (has_unpublished_answers() && !replaces_data_) {
      writer_.file().publish_as(path_);
    }
  }

  void commit() { writer_.commit(); }

  /// After bad input, a pipe still gets the answers so far. A live filter puts them beside an older file.
  void salvage() {
    on_wait();
    if (has_unpublished_answers()) {
      const std::string beside = free_name_beside(path_, "partial");
      writer_.file().publish_as(beside);
      std::cerr << "Wrote the answers so far to " << beside << ", and kept " << path_ << '\n';
    }
  }

 private:
  bool has_unpublished_answers() { return keeps_answers_ && has_header_ && writer_.file().is_draft(); }
  [[nodiscard]] const Names& tags() const { return loaded_.model.tag_names(); }

  [[nodiscard]] std::string row_name(std::size_t row) const {
    const Names& labels = loaded_.layout.labels;
    const std::size_t lead = row / labels.size();
    return labels[row % labels.size()] + (lead == 0 ? "" : "_ahead" + std::to_string(lead));
  }

  void write_header(const StepEstimate& estimate) {
    for (const std::string& name : *key_names_) {
      writer_.text(name);
    }
    for (std::size_t row = 0; row < estimate.values.size(); ++row) {
      writer_.text(row_name(row));
    }
    for (std::size_t row = 0; row < estimate.deviation.size(); ++row) {
      for (const char* suffix : {"_sd", "_low", "_high"}) {
        writer_.text(row_name(row) + suffix);
      }
    }
    for (std::size_t row = 0; row < estimate.probabilities.size(); ++row) {
      writer_.text(row_name(row / tags().size()) + "_p_" + tags()[row % tags().size()]);
    }
    writer_.end_row();
  }

  const LoadedModel& loaded_;
  std::string path_;
  CsvWriter writer_;
  bool keeps_answers_;
  bool replaces_data_;
  bool has_sequence_key_ = false;
  std::optional<Names> key_names_;
  std::vector<std::optional<std::size_t>> key_columns_;
  std::deque<std::string> waiting_keys_;
  bool has_header_ = false;
};

}  // namespace

void run_estimate(const EstimateRequest& request) {
  check_output(request.output, request.logs, request.model);
  const LoadedModel loaded(request.model, request.sequence, request.missing);
  refuse_to_replace_model_or_log(request.output, loaded.layout);
  EstimateWriter writer(loaded, request.output, is_live(request));
  try {
    estimate_logs(loaded, request, request.start, writer);
  } catch (const Error&) {
    writer.salvage();
    throw;
  }
  writer.commit();
  obey_signal();
}

}  // namespace predstate::cli
