#include "cli/commands.hpp"
#include "cli/logs/writer.hpp"
#include "cli/verbs/overwrite.hpp"
#include "robots/systems.hpp"

namespace predstate::cli {

Names system_choices() { return robots::system_names(); }

void run_simulate(const SimulateRequest& request) {
  const robots::System system = robots::find_system(request.system);
  check_output(request.output);
  refuse_to_replace_model(request.output);
  CsvWriter writer(request.output);
  for (const Names& names : {Names{"sequence"}, system.observation_names(), system.label_names()}) {
    for (const std::string& name : names) {
      writer.text(name);
    }
  }
  writer.end_row();
  for (Index sequence = 0; sequence < request.sequences; ++sequence) {
    Random random = Random(request.seed).fork(sequence);
    const robots::Trajectory run = robots::simulate(system, request.steps, random);
    const std::string name = std::to_string(sequence + 1);
    for (Index step = 0; step < request.steps; ++step) {
      writer.text(name);
      for (const Matrix* values : {&run.observations, &run.labels}) {
        for (const double value : values->col(step)) {
          writer.number(value);
        }
      }
      writer.end_row();
    }
  }
  writer.commit();
}

}  // namespace predstate::cli
