// Writes a small model of each kind, with its outputs, into the folder of the current format version.

#include <iostream>

#include "models/expected.hpp"
#include "support/fitting.hpp"
#include "support/imu.hpp"
#include "support/landmarks.hpp"
#include "support/simulated.hpp"

namespace {

using ps::Method;

template <class Model>
void write(const std::filesystem::path& stem, const Model& model, Matrix observations) {
  // Few digits, so that the text holds them exactly.
  observations = (100 * observations.leftCols(12)).array().round() / 100;
  observations.block(0, 5, 1, 2).setConstant(missing);
  ps::save(model, stem.string() + ".model");
  std::ofstream file(stem.string() + ".txt");
  write_matrix(file, observations);
  write_matrix(file, outputs_of(model, observations));
  ps::require(file.flush().good(), stem.string(), ".txt: cannot write");
  std::cout << stem.string() << ".model: " << std::filesystem::file_size(stem.string() + ".model")
            << " bytes\n";
}

/// Rows: a sensor that is often missing, an angle, a clock and a category.
Logs with_every_kind_of_row(Logs logs) {
  for (ps::Steps& log : logs) {
    Matrix extra(2, log.labels.cols());
    for (Index t = 0; t < extra.cols(); ++t) {
      extra.col(t) << static_cast<double>(2 * t + t % 2), static_cast<double>(t % 3);
      log.observations(0, t) *= t % 7 == 3 ? missing : 1;
    }
    log.observations = ps::detail::stacked(log.observations, extra);
  }
  return logs;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: model_writer FOLDER\n";
    return 2;
  }
  const auto folder = std::filesystem::path(argv[1]) / ps::concatenate("version", ps::format_version);
  create_directories(folder);

  const robots::System pendulum = robots::find_system("pendulum");
  const Logs described = with_every_kind_of_row(simulate_logs(pendulum, 10, 30, 1));
  const ps::Schema schema{{"x", "y", "time", "mode"}, {"angle"}, {0}, {1}, 2, {3}, "a note"};
  write(folder / "linear",
        fit_quickly(dataset_of(described, schema), Method::linear, {.forecast = 1, .known_start = true}),
        described[0].observations);

  Logs values = simulate_logs(pendulum, 2, 60, 1);
  for (ps::Steps& log : values) {
    log.observations = Matrix(log.observations.topRows(1));
  }
  const Logs tags = switching_logs({0.4, 0.3, 0.3}, 0.5, 4, 100, 1);
  const auto tagged = tagged_dataset(tags, {"10", "010", "Zürich"});
  for (const auto& [name, method] : ps::method_names) {
    if (method == Method::bilinear || method == Method::kernel || method == Method::trees) {
      write(folder / name, fit_quickly(dataset_of(values), method), values[0].observations);
    }
  }
  write(folder / "bands", fit_quickly(tagged, Method::bands), tags[0].observations);
  write(folder / "state_space", fit_quickly(dataset_of(values), Method::state_space), values[0].observations);
  const ps::Steps drive = LandmarkWorld().drive(600, 1);
  write(folder / "kalman", fit_quickly(dataset_of({drive}, {.angles = {2}}), Method::kalman, {.forecast = 1}),
        drive.observations);
  const Logs tumbling = Imu{.has_quaternion = true, .has_magnetometer = true}.runs(4, 300, 1);
  write(folder / "carried", fit_quickly(dataset_of(tumbling), Method::carried), tumbling[0].observations);
  write(folder / "cfst", fit_quickly(tagged, Method::cfst), tags[0].observations);
  write(folder / "gated", fit_quickly(tagged, Method::gated, {.class_weights = {{"010", 2}}}),
        tags[0].observations);
}
