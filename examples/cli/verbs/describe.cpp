#include "cli/verbs/describe.hpp"

#include <numbers>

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

/// A line on the model's columns of which `about_label(row)` or `about_input(row)` has something to say.
std::string remarks_line(const std::string& title, const Schema& schema, const auto& about_label,
                         const auto& about_input, std::size_t most) {
  Names remarks;
  const auto add = [&](const Names& names, const auto& about) {
    for (Index row = 0; row < std::ssize(names); ++row) {
      if (const std::string remark = about(row); !remark.empty()) {
        remarks.push_back(concatenate(cite(names[row]), " (", remark, ")"));
      }
    }
  };
  add(schema.label_names, about_label);
  add(schema.input_names, about_input);
  return remarks.empty() ? "" : title + ": " + join(remarks, most) + '\n';
}

std::string angle_unit(double period) {
  if (period == 0) {
    return "";
  }
  if (period == 2 * std::numbers::pi) {
    return "radians";
  }
  return period == 360 ? "degrees" : concatenate(period, " to a turn");
}

std::string describe_angles(const AnyModel& model, std::size_t most) {
  return remarks_line(
      "Angles", model.schema(), [&](Index row) { return angle_unit(model.label_period(row)); },
      [&](Index row) { return angle_unit(model.input_period(row)); }, most);
}

std::string describe_units(const AnyModel& model) {
  const detail::UnitRows units = model.parts().encoding.labels.units();
  const auto degrees = [](const std::vector<double>& errors, std::size_t unit) {
    return short_number(unit < errors.size() ? errors[unit] : missing);
  };
  std::string text;
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    text += concatenate(unit_name(names_of(model.schema().label_names, units[unit])), ": RMS error ",
                        degrees(model.summary().angle_errors, unit), " degrees smoothed, ",
                        degrees(model.summary().causal_angle_errors, unit), " filtered\n");
  }
  return text;
}

std::string describe_junk(const AnyModel& model, std::size_t most) {
  const auto count_in = [](const std::vector<Index>& counts) {
    return [&counts](Index row) {
      const Index count = row < std::ssize(counts) ? counts[row] : 0;
      return count == 0 ? "" : concatenate(count, count == 1 ? " value" : " values");
    };
  };
  return remarks_line("Set aside as junk", model.schema(), count_in(model.summary().labels_set_aside),
                      count_in(model.summary().readings_set_aside), most);
}

const char* describe_continuation(Continuation continuation) {
  switch (continuation) {
    case Continuation::kept:
      return "The new logs showed no way to improve the earlier model, so its estimates are unchanged.\n";
    case Continuation::adapted:
      return "The earlier model learned from the new logs. On inputs unlike theirs, it answers as before.\n";
    case Continuation::retrained:
      return "The new logs cover all that the earlier model had seen, so it learned from them throughout.\n";
    default:
      return "";
  }
}

}  // namespace

std::string describe_columns(const LogLayout& layout, const Names& tags, std::size_t most) {
  std::string text = list_line("Inputs", layout.inputs, most) + list_line("Labels", layout.labels, most) +
                     list_line("Tags", tags, most);
  for (const auto& [name, categories] : layout.categories) {
    text += list_line("Categories of " + cite(name), categories, most);
  }
  return text + (layout.clock.empty() ? "" : "Clock: " + cite(layout.clock) + '\n') +
         list_line("Also missing", layout.missing, most) +
         list_line("Left out as clocks or counters (--inputs overrules)", layout.counters, most);
}

std::string describe_unused_columns(const Vocabulary& vocabulary, std::size_t most) {
  return list_line("Left out as text (--categorical overrules)", vocabulary.text_columns, most) +
         list_line("Left out as empty", vocabulary.empty_columns, most);
}

std::string describe_training(const AnyModel& model, std::size_t most) {
  const Summary& summary = model.summary();
  const bool has_tags = model.kind() == LabelKind::tags;
  const auto error = has_tags ? percent : short_number;
  const char* measure = model.label_rows() > 1 ? " (RMS over all labels):\n" : " (RMS):\n";
  TextRows rows{{"method", "smoothed", "weight", "filtered", "weight"}};
  std::string structures;
  for (const RungSummary& rung : summary.rungs) {
    if (!rung.structure.empty() && rung.weight + rung.causal_weight > 0) {
      structures += concatenate("Found by ", rung.name, ": ", rung.structure, "\n");
    }
    rows.push_back({rung.name, error(rung.error), percent(rung.weight), error(rung.causal_error),
                    percent(rung.causal_weight)});
  }
  rows.push_back({"model", error(summary.error), "", error(summary.causal_error), ""});
  return concatenate(describe_angles(model, most), describe_junk(model, most),
                     describe_continuation(summary.continuation), "Trained on ", summary.steps, " steps in ",
                     summary.sequences, summary.sequences == 1 ? " sequence" : " sequences",
                     summary.stopped_early ? ", and stopped early.\n" : ".\n",
                     summary.held_out_steps > 0
                         ? concatenate("Validation error on ", summary.held_out_steps, " held-out steps")
                         : "Too few labels to hold any out. Training error",
                     has_tags ? " (wrong tags):\n" : measure, align(rows), describe_units(model), structures);
}

void run_info(const std::string& model_path) {
  const LoadedModel loaded(model_path);
  const AnyModel& model = loaded.model;
  OutputFile output({});
  output.write(describe_columns(loaded.layout, model.tag_names(), max_columns));
  if (!loaded.layout.sequence.empty()) {
    output.write("Sequence column: " + cite(loaded.layout.sequence) + '\n');
  }
  if (model.forecast_steps() > 0) {
    output.write(concatenate("Forecasts: up to ", model.forecast_steps(), " steps ahead\n"));
  }
  output.write(model.needs_start() ? "Needs --start: the label in the first row of each sequence\n" : "");
  output.write(describe_training(model, max_columns));
  output.commit();
}

}  // namespace predstate::cli
