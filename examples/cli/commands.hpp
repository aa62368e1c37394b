#pragma once

// The verbs of the command, and what the command line asks of each.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "cli/logs/layout.hpp"

namespace predstate::cli {

struct FitRequest {
  /// The whole command line, which the ranks of a cluster compare.
  Names arguments;
  Names logs;
  std::string output;
  ColumnChoice columns;
  bool tags = false;
  bool start = false;
  int forecast = 0;
  /// Each is TAG=WEIGHT.
  Names class_weights;
  /// The path of a model to train further.
  std::string earlier_model;
  std::string method = "auto";
  std::string effort = "normal";
  int threads = 0;
  std::uint64_t seed = 0;
};

/// For `smooth`, `filter` and `evaluate`.
struct EstimateRequest {
  std::string model;
  Names logs;
  std::string output;
  std::string sequence;
  Names missing;
  bool causal = false;
  bool uncertainty = false;
  bool start = false;
  int lag = 0;
  int threads = 0;
  bool json = false;
  std::string plot;
};

struct SimulateRequest {
  std::string system;
  std::string output;
  std::ptrdiff_t sequences = 50;
  std::ptrdiff_t steps = 200;
  std::uint64_t seed = 1;
};

void run_fit(const FitRequest& request);
void run_estimate(const EstimateRequest& request);
void run_evaluate(EstimateRequest request);
void run_info(const std::string& model_path);
void run_simulate(const SimulateRequest& request);

Names method_choices();
Names effort_choices();
Names system_choices();

}  // namespace predstate::cli
