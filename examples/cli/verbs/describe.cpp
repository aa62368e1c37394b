#include "cli/verbs/describe.hpp"

#include "cli/commands.hpp"
#include "cli/logs/output.hpp"
#include "cli/logs/text.hpp"
#include "cli/reports/report.hpp"
#include "cli/verbs/loaded_model.hpp"

namespace predstate::cli {
namespace {

std::string list_line(const std::string& title, const Names& names, std::size_t most) {
  return names.empty() ? "" : title + ": " + cite_all(names, most) + '\n';
}

}  // namespace

std::string describe_columns(const LogLayout& layout, const Names& tags, std::size_t most) {
  std::string text = list_line("Inputs", layout.inputs, most) + list_line("Labels", layout.labels, most) +
                     list_line("Tags", tags, most);
  for (const auto& [name, categories] : layout.categories) {
    text += list_line("Categories of " + cite(name), categories, most);
  }
  return text + (layout.clock.empty() ? "" : "Clock: " + cite(layout.clock) + '\n') +
         list_line("Also missing", layout.missing, most);
}

std::string describe_training(const AnyModel& model) {
  const Summary& summary = model.summary();
  const bool has_tags = model.kind() == LabelKind::tags;
  const auto error = has_tags ? percent : short_number;
  const char* measure = model.label_rows() > 1 ? " (RMS over all labels):\n" : " (RMS):\n";
  TextRows rows{{"method", "smoothed", "weight", "filtered", "weight"}};
  for (const RungSummary& rung : summary.rungs) {
    rows.push_back({rung.name, error(rung.error), percent(rung.weight), error(rung.causal_error),
                    percent(rung.causal_weight)});
  }
  rows.push_back({"model", error(summary.error), "", error(summary.causal_error), ""});
  return concatenate("Trained on ", summary.steps, " steps in ", summary.sequences,
                     summary.sequences == 1 ? " sequence" : " sequences",
                     summary.stopped_early ? ", and stopped early.\n" : ".\n",
                     summary.held_out_steps > 0
                         ? concatenate("Validation error on ", summary.held_out_steps, " held-out steps")
                         : "Too few labels to hold any out. Training error",
                     has_tags ? " (wrong tags):\n" : measure, align(rows));
}

void run_info(const std::string& model_path) {
  const LoadedModel loaded(model_path);
  const AnyModel& model = loaded.model;
  Names angles;
  for (const Index label : model.schema().angles) {
    angles.push_back(loaded.layout.labels.at(label));
  }
  for (const Index input : model.schema().input_angles) {
    angles.push_back(loaded.layout.inputs.at(input));
  }
  OutputFile output({});
  output.write(describe_columns(loaded.layout, model.tag_names(), max_columns) +
               list_line("Angles", angles, max_columns));
  if (!loaded.layout.sequence.empty()) {
    output.write("Sequence column: " + cite(loaded.layout.sequence) + '\n');
  }
  if (model.forecast_steps() > 0) {
    output.write(concatenate("Forecasts: up to ", model.forecast_steps(), " steps ahead\n"));
  }
  output.write(model.needs_start() ? "Needs --start: the label in the first row of each sequence\n" : "");
  output.write(describe_training(model));
  output.commit();
}

}  // namespace predstate::cli
