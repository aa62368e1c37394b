#include <deque>

#include "cli/logs/text.hpp"
#include "cli/logs/writer.hpp"
#include "cli/verbs/estimation.hpp"

namespace predstate::cli {
namespace {

/// The first log's key columns, then the labels, their forecasts, and the uncertainty of both.
class EstimateWriter final : public EstimateListener {
 public:
  EstimateWriter(const LoadedModel& loaded, const std::string& path) : loaded_(loaded), writer_(path) {}

  void on_log(const LogReader& log) override {
    if (!key_names_) {
      key_names_ = log.key_columns(loaded_.layout);
    }
    key_columns_.clear();
    for (const std::string& name : *key_names_) {
      key_columns_.push_back(log.table().header().find(name));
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

  void on_wait() override { writer_.flush(); }
  void commit() { writer_.commit(); }

 private:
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
  CsvWriter writer_;
  std::optional<Names> key_names_;
  std::vector<std::optional<std::size_t>> key_columns_;
  std::deque<std::string> waiting_keys_;
  bool has_header_ = false;
};

}  // namespace

void run_estimate(const EstimateRequest& request) {
  check_output(request.output, request.logs, request.model);
  const LoadedModel loaded(request.model, request.sequence, request.missing);
  EstimateWriter writer(loaded, request.output);
  try {
    estimate_logs(loaded, request, request.start, writer);
  } catch (const Error&) {
    writer.on_wait();  // A pipe still gets the answers to the rows before the bad one.
    throw;
  }
  writer.commit();
}

}  // namespace predstate::cli
