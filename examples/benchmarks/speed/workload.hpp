#pragma once

// Simulated logs, and models of them. Each is made when it is first needed.

#include <string>
#include <vector>

#include "predstate/automatic/fit_options.hpp"
#include "predstate/automatic/model.hpp"
#include "predstate/core/dataset.hpp"
#include "robots/systems.hpp"

namespace predstate::speed {

inline constexpr Index short_length = 200;

/// A method, and the system that it is timed on.
struct Subject {
  std::string name;
  std::string system;
  Method method;
};

inline const std::vector<Subject> subjects{{"linear", "oscillator", Method::linear},
                                           {"auto", "pendulum", Method::automatic}};

/// A path in a folder that is removed when the program ends.
std::string temporary_path(const std::string& name);

/// One run of a system, cut into sequences of one length.
class Workload {
 public:
  Workload(const std::string& system, Index steps, Index length);

  /// The same object as long as the arguments stay the same. Only the latest is kept.
  static Workload& shared(const std::string& system, Index steps, Index length);

  [[nodiscard]] const Dataset<Values>& logs() const { return logs_; }
  [[nodiscard]] std::vector<Matrix> observations() const;
  void write(const std::string& path) const;
  /// The path of a CSV file of the logs.
  const std::string& file();

 private:
  Dataset<Values> logs_;
  std::string file_;
};

AnyModel fit_on_one_thread(const Subject& subject, const Workload& workload);

/// Trained on 100 short sequences.
const AnyModel& model_of(const Subject& subject);

/// The observations of some CSV logs, as the model at `model_path` reads them.
std::vector<Matrix> read_observations(const std::string& model_path,
                                      const std::vector<std::string>& log_paths);

}  // namespace predstate::speed
