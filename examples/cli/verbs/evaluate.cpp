#include <algorithm>
#include <deque>
#include <iostream>

#include "cli/logs/output.hpp"
#include "cli/logs/text.hpp"
#include "cli/reports/plot.hpp"
#include "cli/reports/report.hpp"
#include "cli/verbs/estimation.hpp"
#include "cli/verbs/overwrite.hpp"

namespace predstate::cli {
namespace {

/// A plot takes whole sequences until it has the fewest steps, and stops at the most.
constexpr std::size_t fewest_plotted_steps = 200;
constexpr std::size_t most_plotted_steps = 2000;
constexpr std::size_t most_panels = 6;

class Evaluation final : public EstimateListener {
 public:
  explicit Evaluation(const LoadedModel& loaded)
      : loaded_(loaded), units_(loaded.model.parts().encoding.labels.units()) {
    const Names& labels = loaded.layout.labels;
    for (Index label = 0; label < std::ssize(labels); ++label) {
      const double period = loaded.model.label_period(label);
      values_.emplace_back(labels[label], period);
      if (panels_.size() < most_panels) {
        panels_.push_back({.name = labels[label], .period = period});
      }
    }
    for (const std::vector<Index>& rows : units_) {
      angles_.emplace_back(names_of(labels, rows));
    }
    if (loaded.has_tags()) {
      tags_.emplace(labels[0], loaded.model.tag_names());
    }
  }

  void on_log(const LogReader& log) override { logs_.emplace_back(log.table().source().name, false); }

  void on_row(LogReader& log) override {
    starts_.push_back(log.starts_sequence());
    for (std::size_t label = 0; label < values_.size(); ++label) {
      truths_.push_back(tags_ ? true_tag(log.tag(), *tags_) : log.label_value(label));
      logs_.back().second = logs_.back().second || !std::isnan(truths_.back());
    }
  }

  void on_estimate(const StepEstimate& estimate) override {
    const bool starts = starts_.front();
    starts_.pop_front();
    plotting_ = plotting_ && steps_++ < (starts ? fewest_plotted_steps : most_plotted_steps);
    truth_.assign(truths_.begin(), truths_.begin() + std::ssize(values_));
    for (std::size_t unit = 0; unit < units_.size(); ++unit) {
      angles_[unit].add(detail::align_truth(units_[unit], estimate.values.data(), truth_.data()));
    }
    for (std::size_t label = 0; label < values_.size(); ++label) {
      const ValueStep step{truth_[label], estimate.values[label], tags_ ? 0 : estimate.low[label],
                           tags_ ? 0 : estimate.high[label]};
      truths_.pop_front();
      if (!tags_) {
        values_[label].add(step);
      } else if (!std::isnan(step.truth)) {
        tags_->add(static_cast<std::size_t>(step.truth), static_cast<std::size_t>(step.estimate));
      }
      if (plotting_ && label < panels_.size()) {
        auto& sequences = panels_[label].sequences;
        (starts ? sequences.emplace_back() : sequences.back()).push_back(step);
      }
    }
  }

  /// Names the logs that have no label, and throws if that is all of them.
  void check_labels() const {
    const bool is_any_labelled = std::ranges::any_of(logs_, &std::pair<std::string, bool>::second);
    for (const auto& [name, is_labelled] : logs_) {
      require(is_any_labelled,
              describe_unlabelled(logs_.size() == 1 ? name : name + " and the other logs", loaded_.layout));
      std::cerr << (is_labelled ? "" : describe_unlabelled(name, loaded_.layout) + '\n');
    }
  }

  [[nodiscard]] std::string report(bool json) const {
    const auto write = [&](const auto&... scores) {
      return json ? json_report(scores...) : text_report(scores...);
    };
    return tags_ ? write(*tags_) : write(values_, angles_);
  }

  void plot(const std::string& path) {
    panels_[0].tags = tags_ ? tags_->tags() : Names{};
    draw(panels_, path);
  }

 private:
  double true_tag(std::string_view text, TagScore& score) const {
    const auto known = loaded_.find_tag(text);
    return known ? *known : static_cast<double>(score.add_unknown(text));
  }

  const LoadedModel& loaded_;
  detail::UnitRows units_;
  std::vector<ValueScore> values_;
  std::vector<AngleScore> angles_;
  std::optional<TagScore> tags_;
  /// Each log's name, and whether it has a label.
  std::vector<std::pair<std::string, bool>> logs_;
  std::deque<bool> starts_;
  std::deque<double> truths_;
  /// Of the step that is being scored.
  std::vector<double> truth_;
  std::vector<Panel> panels_;
  std::size_t steps_ = 0;
  bool plotting_ = true;
};

}  // namespace

void run_evaluate(EstimateRequest request) {
  check_output(request.output, request.logs, request.model);
  if (!request.plot.empty()) {
    check_plot_name(request.plot);
    check_output(request.plot, request.logs, request.model);
    require(request.plot != request.output, "--plot and -o name the same file");
  }
  const LoadedModel loaded(request.model, request.sequence, request.missing);
  refuse_to_replace_model_or_log(request.output, loaded.layout);
  request.uncertainty = !loaded.has_tags();
  Evaluation evaluation(loaded);
  estimate_logs(loaded, request, true, evaluation);
  evaluation.check_labels();

  OutputFile output(request.output);
  output.write(evaluation.report(request.json));
  output.commit();
  if (!request.plot.empty()) {
    evaluation.plot(request.plot);
  }
}

}  // namespace predstate::cli
