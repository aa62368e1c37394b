#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/logs/output.hpp"
#include "cli/logs/text.hpp"
#include "cli/reports/progress_bar.hpp"
#include "cli/verbs/describe.hpp"
#include "cli/verbs/loaded_model.hpp"
#include "cli/verbs/log_source.hpp"
#include "predstate/automatic/fit.hpp"

namespace predstate::cli {
namespace {

std::atomic<bool> interrupted = false;

/// The first Ctrl-C asks the trainers to stop; a second ends the program. `mpirun` passes SIGUSR1 on as it
/// is, and Ctrl-C as SIGTERM.
void catch_interrupt(const Job& job) {
  const auto stop = [](int signal) {
    interrupted = true;
    if (signal != SIGUSR1) {
      std::signal(signal, SIG_DFL);
    }
  };
  std::signal(SIGINT, stop);
  std::signal(SIGUSR1, stop);
  if (job.cluster != nullptr) {
    std::signal(SIGTERM, stop);
  }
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

AnyModel train_on(const TrainingLogs& logs, const FitRequest& request, const LoadedModel* earlier,
                  const Job& job) {
  const Vocabulary& vocabulary = logs.vocabulary;
  ProgressBar bar(job.leads());
  const FitOptions options{.method = look_up(method_names, request.method),
                           .effort = look_up(effort_names, request.effort),
                           .threads = request.threads > 0 ? request.threads : job.threads,
                           .seed = request.seed,
                           .forecast = request.forecast,
                           .known_start = request.start,
                           .class_weights = parse_class_weights(request.class_weights, vocabulary.tags),
                           .on_progress =
                               [&](const Progress& progress) {
                                 bar.show(interrupted ? "stopping" : progress.stage, progress.fraction);
                                 return !interrupted;
                               },
                           .cluster = job.cluster};
  const AnyModel* model = earlier != nullptr ? &earlier->model : nullptr;
  const Schema schema = model != nullptr ? model->schema() : schema_of(vocabulary.layout, request.angles);
  const auto train = [&](const auto& source) -> AnyModel {
    return model != nullptr ? refit(*model, source, options) : fit(source, options);
  };
  return vocabulary.tags.empty() ? train(LogSource<Values>(logs, schema))
                                 : train(LogSource<Tags>(logs, schema));
}

AnyModel learn(const FitRequest& request, const Job& job) {
  if (job.leads()) {
    check_output(request.output, request.logs, request.earlier_model);
  }
  std::unique_ptr<const LoadedModel> earlier;
  if (!request.earlier_model.empty()) {
    earlier = std::make_unique<LoadedModel>(request.earlier_model, request.columns.sequence,
                                            request.columns.missing);
  }
  const TrainingLogs logs = read_logs(request, earlier.get(), job);
  catch_interrupt(job);
  if (job.leads()) {
    std::cerr << describe_columns(logs.vocabulary.layout, logs.vocabulary.tags, 12)
              << (job.cluster != nullptr ? concatenate("Training on ", job.cluster->size(), " ranks.\n")
                                         : "");
  }
  const AnyModel model = train_on(logs, request, earlier.get(), job);
  return earlier && !request.columns.missing.empty() ? with_sentinels(model, earlier->layout.missing) : model;
}

void write_model(const AnyModel& model, const std::string& path) {
  OutputFile output(path);
  output.write(to_bytes(model));
  output.commit();
  std::cerr << describe_training(model)
            << (model.summary().stopped_early ? "Interrupted: wrote the best model so far to " : "Wrote ")
            << path << '\n';
}

}  // namespace

Names method_choices() { return names_in(method_names); }
Names effort_choices() { return names_in(effort_names); }

void run_fit(const FitRequest& request) {
  const Job job = Job::join();
  AnyModel model;
  job.together([&] { model = learn(request, job); });
  job.together([&] {
    if (job.leads()) {
      write_model(model, request.output);
    }
  });
}

}  // namespace predstate::cli
