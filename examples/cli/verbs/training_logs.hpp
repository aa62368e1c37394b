#pragma once

#include "cli/commands.hpp"
#include "cli/logs/parsed_logs.hpp"
#include "cli/verbs/job.hpp"
#include "cli/verbs/loaded_model.hpp"

namespace predstate::cli {

/// This rank's share of the logs, and what all ranks agree on.
struct TrainingLogs {
  ParsedLogs parsed;
  Vocabulary vocabulary{};
  /// Of all ranks' sequences, in the order of the files.
  std::vector<Index> lengths{};
  /// The number of this rank's first sequence; the others follow it.
  Index first_held = 0;
  /// Lines on the categories that the earlier model never saw.
  std::string unseen_categories{};
};

/// Each rank parses a run of consecutive files, of about equally many bytes. `earlier` may be null.
TrainingLogs read_logs(const FitRequest& request, const LoadedModel* earlier, const Job& job);

}  // namespace predstate::cli
