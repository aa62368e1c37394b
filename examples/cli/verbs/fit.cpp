#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/logs/log_files.hpp"
#include "cli/logs/output.hpp"
#include "cli/logs/text.hpp"
#include "cli/reports/progress_bar.hpp"
#include "cli/training.hpp"
#include "cli/verbs/describe.hpp"
#include "cli/verbs/loaded_model.hpp"
#include "cli/verbs/log_source.hpp"

namespace predstate::cli {
namespace {

std::atomic<bool> interrupted = false;

/// The first Ctrl-C asks the trainers to stop; a second ends the program.
void catch_interrupt() {
  std::signal(SIGINT, [](int) {
    interrupted = true;
    std::signal(SIGINT, SIG_DFL);
  });
}

struct TrainingLogs {
  ParsedLogs parsed;
  Vocabulary vocabulary;
};

LabelHint label_hint(const FitRequest& request, const LoadedModel* earlier) {
  require(!request.tags || request.angles.empty(), "--tags and --angle exclude each other");
  if (earlier != nullptr ? earlier->has_tags() : request.tags) {
    return LabelHint::tags;
  }
  return earlier != nullptr || !request.angles.empty() ? LabelHint::values : LabelHint::none;
}

TrainingLogs read_logs(const FitRequest& request, const LoadedModel* earlier) {
  ProgressBar bar;
  LogFiles files(request.logs, request.columns.sequence,
                 [&](double fraction) { bar.show("reading", fraction); });
  Table first = files.open_next(earlier != nullptr ? wanted_columns(earlier->layout, true)
                                                   : wanted_columns(request.columns));
  const LogLayout layout = earlier != nullptr ? earlier->layout : choose_layout(first, request.columns);
  schema_of(layout, request.angles);  // Refuses a wrong --angle before the long read.

  const LabelHint hint = label_hint(request, earlier);
  ParsedLogs parsed(layout, hint);
  const auto parse = [&](Table table) {
    LogReader log(std::move(table), layout, true);
    parsed.add(log);
  };
  parse(std::move(first));
  while (files.has_next()) {
    parse(files.open_next(wanted_columns(layout, true)));
  }
  Vocabulary vocabulary = settle(layout, hint, parsed.findings());
  if (earlier != nullptr) {
    vocabulary = {layout, earlier->model.tag_names()};
  }
  return {std::move(parsed), std::move(vocabulary)};
}

std::map<std::string, double> parse_class_weights(const Names& settings, const Names& tags) {
  require(settings.empty() || !tags.empty(), "--class-weight needs a label of tags");
  std::map<std::string, double> weights;
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.rfind('=');
    const auto weight = parse_number(equals == std::string::npos ? "" : setting.substr(equals + 1));
    require(weight && std::isfinite(*weight) && *weight > 0, "--class-weight ", cite(setting),
            " is not TAG=WEIGHT with a positive weight");
    const std::string tag = setting.substr(0, equals);
    require(std::ranges::count(tags, tag) > 0, "--class-weight: no tag ", cite(tag), " among ",
            cite_all(tags));
    weights[tag] = *weight;
  }
  return weights;
}

Names names_in(const auto& table) {
  Names names;
  for (const auto& [name, choice] : table) {
    names.emplace_back(name);
  }
  return names;
}

auto look_up(const auto& table, const std::string& name) {
  return std::ranges::find_if(table, [&](const auto& entry) { return entry.first == name; })->second;
}

AnyModel train_on(const TrainingLogs& logs, const FitRequest& request, const LoadedModel* earlier) {
  const auto& [parsed, vocabulary] = logs;
  ProgressBar bar;
  const FitOptions options{.method = look_up(method_names, request.method),
                           .effort = look_up(effort_names, request.effort),
                           .threads = request.threads,
                           .seed = request.seed,
                           .forecast = request.forecast,
                           .known_start = request.start,
                           .class_weights = parse_class_weights(request.class_weights, vocabulary.tags),
                           .on_progress = [&](const Progress& progress) {
                             bar.show(interrupted ? "stopping" : progress.stage, progress.fraction);
                             return !interrupted;
                           }};
  const AnyModel* model = earlier != nullptr ? &earlier->model : nullptr;
  const Schema schema = model != nullptr ? model->schema() : schema_of(vocabulary.layout, request.angles);
  return vocabulary.tags.empty() ? train(LogSource<Values>(parsed, vocabulary, schema), options, model)
                                 : train(LogSource<Tags>(parsed, vocabulary, schema), options, model);
}

}  // namespace

Names method_choices() { return names_in(method_names); }
Names effort_choices() { return names_in(effort_names); }

void run_fit(const FitRequest& request) {
  check_output(request.output, request.logs, request.earlier_model);
  std::unique_ptr<const LoadedModel> earlier;
  if (!request.earlier_model.empty()) {
    earlier = std::make_unique<LoadedModel>(request.earlier_model, request.columns.sequence,
                                            request.columns.missing);
  }
  const TrainingLogs logs = read_logs(request, earlier.get());
  catch_interrupt();
  std::cerr << describe_columns(logs.vocabulary.layout, logs.vocabulary.tags, 12);
  const AnyModel model = train_on(logs, request, earlier.get());

  OutputFile output(request.output);
  output.write(to_bytes(model));
  output.commit();
  std::cerr << describe_training(model)
            << (interrupted ? "Interrupted: wrote the best model so far to " : "Wrote ") << request.output
            << '\n';
}

}  // namespace predstate::cli
