#pragma once

#include <span>

#include "cli/commands.hpp"
#include "cli/logs/log_reader.hpp"
#include "cli/verbs/loaded_model.hpp"

namespace predstate::cli {

/// What the model says of one step, stacked by forecast lead. All but `values` may be empty.
struct StepEstimate {
  std::span<const double> values;
  std::span<const double> deviation;
  std::span<const double> low;
  std::span<const double> high;
  std::span<const double> probabilities;
};

/// Hears of each row as it is read and, later but in the same order, of its estimate.
class EstimateListener {
 public:
  virtual ~EstimateListener() = default;

  virtual void on_log(const LogReader& /*log*/) {}
  virtual void on_row(LogReader& log) = 0;
  virtual void on_estimate(const StepEstimate& estimate) = 0;
  /// The command may now have to wait for input.
  virtual void on_wait() {}
};

/// Whether the request filters rows as they arrive.
bool is_live(const EstimateRequest& request);

/// Runs the model over the request's logs. It holds a batch of short sequences, or one long one; with a
/// lag, or filtering a pipe, only the rows that wait for their estimate.
void estimate_logs(const LoadedModel& loaded, const EstimateRequest& request, bool with_labels,
                   EstimateListener& listener);

}  // namespace predstate::cli
