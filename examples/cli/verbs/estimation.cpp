#include "cli/verbs/estimation.hpp"

#include <unistd.h>

#include <iostream>

#include "cli/logs/log_files.hpp"
#include "cli/logs/text.hpp"
#include "cli/reports/progress_bar.hpp"

namespace predstate::cli {
namespace {

void report(const Estimates& estimates, EstimateListener& listener) {
  for (Index step = 0; step < estimates.steps(); ++step) {
    const auto column = [&](const Matrix& part) {
      return std::span<const double>(part.data() + step * part.rows(), part.rows());
    };
    listener.on_estimate({column(estimates.values), column(estimates.deviation), column(estimates.low),
                          column(estimates.high), column(estimates.probabilities)});
  }
}

/// Takes steps in, and reports their estimates when it has them.
class Engine {
 public:
  virtual ~Engine() = default;

  /// `start` is the first label, or empty.
  virtual void begin_sequence(const Vector& start) = 0;
  virtual void push(const Vector& observation) = 0;
  virtual void finish() = 0;
};

class BatchEngine final : public Engine {
 public:
  BatchEngine(const AnyModel& model, const EstimateRequest& request, EstimateListener& listener)
      : model_(model),
        query_{.pass = request.causal ? Pass::causal : Pass::smoothed,
               .uncertainty = request.uncertainty,
               .threads = request.threads},
        listener_(listener) {}

  void begin_sequence(const Vector& start) override {
    end_sequence();
    const Index outputs =
        (model_.label_rows() + std::ssize(model_.tag_names())) * (1 + model_.forecast_steps());
    if (steps_ >= most_steps || steps_ * (model_.observation_rows() + outputs) >= most_numbers) {
      finish();
    }
    starts_.insert(starts_.end(), start.begin(), start.end());
  }

  void push(const Vector& observation) override {
    current_.insert(current_.end(), observation.data(), observation.data() + observation.size());
    ++steps_;
  }

  void finish() override {
    end_sequence();
    if (!starts_.empty()) {
      query_.starts = Matrix::Map(starts_.data(), model_.label_rows(), std::ssize(sequences_));
    }
    for (const Estimates& estimates : model_.estimate(sequences_, query_)) {
      report(estimates, listener_);
    }
    sequences_.clear();
    starts_.clear();
    steps_ = 0;
  }

 private:
  static constexpr Index most_steps = 1 << 16;
  static constexpr Index most_numbers = 1 << 22;

  void end_sequence() {
    if (!current_.empty()) {
      const Index rows = model_.observation_rows();
      sequences_.emplace_back(Matrix::Map(current_.data(), rows, std::ssize(current_) / rows));
      current_ = std::vector<double>();
    }
  }

  const AnyModel& model_;
  Query query_;
  EstimateListener& listener_;
  std::vector<Matrix> sequences_;
  std::vector<double> current_;
  std::vector<double> starts_;
  Index steps_ = 0;
};

class StreamEngine final : public Engine {
 public:
  StreamEngine(const AnyModel& model, const EstimateRequest& request, EstimateListener& listener)
      : model_(model), request_(request), listener_(listener) {}

  void begin_sequence(const Vector& start) override {
    if (stream_) {
      finish();
      stream_->reset(start);
    } else {
      stream_ = model_.stream({.lag = request_.lag, .uncertainty = request_.uncertainty, .start = start});
    }
  }

  void push(const Vector& observation) override { report(stream_->push(observation), listener_); }
  void finish() override { report(stream_->finish(), listener_); }

 private:
  const AnyModel& model_;
  const EstimateRequest& request_;
  EstimateListener& listener_;
  std::optional<decltype(model_.stream())> stream_;
};

Vector read_start(LogReader& log, const LoadedModel& loaded) {
  Vector start(loaded.model.label_rows());
  for (Index label = 0; label < start.size(); ++label) {
    start(label) = loaded.has_tags() ? loaded.find_tag(log.tag()).value_or(missing) : log.label_value(label);
    if (std::isnan(start(label))) {
      log.table().refuse("--start needs a known ", cite(loaded.layout.labels[label]),
                         " in the first row of each sequence");
    }
  }
  return start;
}

}  // namespace

bool is_live(const EstimateRequest& request) {
  return request.causal && std::ranges::any_of(request.logs, is_pipe);
}

void estimate_logs(const LoadedModel& loaded, const EstimateRequest& request, bool with_labels,
                   EstimateListener& listener) {
  const AnyModel& model = loaded.model;
  require(request.start == model.needs_start(), request.model, ": the model was trained ",
          request.start ? "without --start" : "with --start, and needs it here too");
  ProgressBar bar;
  const bool terminal_is_free = !request.output.empty() || isatty(STDOUT_FILENO) == 0;
  LogFiles files(request.logs, request.sequence, [&](double fraction) {
    listener.on_wait();
    if (terminal_is_free && fraction > 0) {
      bar.show("estimating", fraction);
    }
  });
  StreamEngine stream(model, request, listener);
  BatchEngine batches(model, request, listener);
  const bool streams = is_live(request) || (request.causal && request.lag > 0);
  Engine& engine = streams ? static_cast<Engine&>(stream) : batches;

  std::vector<UnseenCategories> unseen(loaded.categories.size());
  const LogReader::Categorise categorise = [&](std::size_t row, std::string_view text) {
    const auto number = loaded.categories[row].find_alike(text);
    if (!number) {
      unseen[row].add(text);
      if (unseen[row].steps == 1 && is_live(request)) {  // The count at the end may never come.
        std::cerr << unseen[row].describe(loaded.layout.inputs[row]);
      }
    }
    return number.value_or(missing);
  };
  Vector observation(model.observation_rows());
  while (files.has_next()) {
    LogReader log(files.open_next(wanted_columns(loaded.layout, with_labels)), loaded.layout, with_labels);
    listener.on_log(log);
    while (log.next()) {
      if (log.starts_sequence()) {
        engine.begin_sequence(request.start ? read_start(log, loaded) : Vector());
      }
      log.read_inputs({observation.data(), observation.data() + observation.size()}, categorise);
      listener.on_row(log);
      engine.push(observation);
    }
  }
  engine.finish();
  for (std::size_t row = 0; row < unseen.size(); ++row) {
    if (unseen[row].steps > (is_live(request) ? 1U : 0U)) {
      std::cerr << unseen[row].describe(loaded.layout.inputs[row]);
    }
  }
}

}  // namespace predstate::cli
