#pragma once

#include <string>
#include <vector>

namespace predstate::speed {

/// Every feature, through the library and through the command, on simulated logs.
void register_features();
/// The hot kernels, as a share of the core's peak rate.
void register_kernels();
/// Single steps of a stream, beside those of a Kalman filter.
void register_stream_steps();
/// A saved model on CSV logs, which are parsed before the timing begins.
void register_logs(const std::string& model_path, const std::vector<std::string>& log_paths);

}  // namespace predstate::speed
