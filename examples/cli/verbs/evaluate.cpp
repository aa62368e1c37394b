#include <algorithm>
#include <deque>

#include "cli/logs/output.hpp"
#include "cli/logs/parsed_logs.hpp"
#include "cli/logs/text.hpp"
#include "cli/reports/plot.hpp"
#include "cli/reports/report.hpp"
#include "cli/verbs/estimation.hpp"

namespace predstate::cli {
namespace {

/// A plot takes whole sequences until it has the fewest steps, and stops at the most.
constexpr std::size_t fewest_plotted_steps = 200;
constexpr std::size_t most_plotted_steps = 2000;
constexpr std::size_t most_panels = 6;

class Evaluation final : public EstimateListener {
 public:
  explicit Evaluation(const LoadedModel& loaded) : loaded_(loaded) {
    const Names& labels = loaded.layout.labels;
    for (Index label = 0; label < std::ssize(labels); ++label) {
      const bool is_angle = std::ranges::count(loaded.model.schema().angles, label) > 0;
      values_.emplace_back(labels[label], is_angle);
      if (panels_.size() < most_panels) {
        panels_.push_back({.name = labels[label], .is_angle = is_angle});
      }
    }
    if (loaded.has_tags()) {
      tags_.emplace(labels[0], loaded.model.tag_names());
    }
  }

  void on_row(LogReader& log) override {
    starts_.push_back(log.starts_sequence());
    if (tags_) {
      const auto known = loaded_.find_tag(log.tag());
      truths_.push_back(known ? *known : static_cast<double>(tags_->add_unknown(log.tag())));
      return;
    }
    for (std::size_t label = 0; label < values_.size(); ++label) {
      truths_.push_back(log.label_value(label));
    }
  }

  void on_estimate(const StepEstimate& estimate) override {
    const bool starts = starts_.front();
    starts_.pop_front();
    plotting_ = plotting_ && steps_++ < (starts ? fewest_plotted_steps : most_plotted_steps);
    for (std::size_t label = 0; label < values_.size(); ++label) {
      const ValueStep step{truths_.front(), estimate.values[label], tags_ ? 0 : estimate.low[label],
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

  [[nodiscard]] std::string report(bool json) const {
    require(tags_ ? tags_->steps() > 0 : std::ranges::any_of(values_, &ValueScore::steps),
            "no row of the logs has a label in ", cite_all(loaded_.layout.labels));
    const auto write = [&](const auto& scores) { return json ? json_report(scores) : text_report(scores); };
    return tags_ ? write(*tags_) : write(values_);
  }

  void plot(const std::string& path) {
    panels_[0].tags = tags_ ? tags_->tags() : Names{};
    draw(panels_, path);
  }

 private:
  const LoadedModel& loaded_;
  std::vector<ValueScore> values_;
  std::optional<TagScore> tags_;
  std::deque<bool> starts_;
  std::deque<double> truths_;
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
  request.uncertainty = !loaded.has_tags();
  Evaluation evaluation(loaded);
  estimate_logs(loaded, request, true, evaluation);

  OutputFile output(request.output);
  output.write(evaluation.report(request.json));
  output.commit();
  if (!request.plot.empty()) {
    evaluation.plot(request.plot);
  }
}

}  // namespace predstate::cli
