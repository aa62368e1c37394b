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
#include "cli/verbs/overwrite.hpp"
#include "predstate/automatic/fit.hpp"

namespace predstate::cli {
namespace {

constexpr std::size_t most_names_shown = 12;

std::atomic<bool> interrupted = false;

void stop_training(int signal) {
  interrupted = true;
  if (signal != SIGUSR1) {
    std::signal(signal, SIG_DFL);
  }
}

/// The first Ctrl-C asks the trainers to stop; a second ends the program. `mpirun` passes Ctrl-C on as
/// SIGTERM.
void catch_interrupt(const Job& job) {
  std::signal(SIGINT, stop_training);
  if (job.cluster != nullptr) {
    std::signal(SIGTERM, stop_training);
  }
  // Training is announced only when all ranks can be stopped.
  std::ignore = job.executor().any(false);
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
    const auto number = Spellings(tags).find_alike(tag);
    if (!number) {
      fail("--class-weight: no tag ", cite(tag), " among ", cite_all(tags));
    }
    weights[tags[static_cast<std::size_t>(*number)]] = *weight;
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
  const Schema schema = model != nullptr ? model->schema() : schema_of(vocabulary.layout);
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
  if (job.leads()) {
    refuse_to_replace_other_than_model(request.output);
  }
  catch_interrupt(job);
  if (job.leads()) {
    std::cerr << describe_columns(logs.vocabulary.layout, logs.vocabulary.tags, most_names_shown)
              << describe_unused_columns(logs.vocabulary, most_names_shown) << logs.unseen_categories
              << (job.cluster != nullptr ? concatenate("Training on ", job.cluster->size(), " ranks.\n")
                                         : "");
  }
  const AnyModel model = train_on(logs, request, earlier.get(), job);
  return earlier && !request.columns.missing.empty() ? with_sentinels(model, earlier->layout.missing) : model;
}

/// An interrupted fit may be worse than the model that is there, so it goes beside it.
void write_model(const AnyModel& model, const std::string& asked_path) {
  const bool stopped_early = model.summary().stopped_early;
  const bool goes_beside = stopped_early && holds_data(asked_path);
  const std::string path = goes_beside ? free_name_beside(asked_path, "interrupted") : asked_path;
  OutputFile output(path);
  output.write(to_bytes(model));
  output.commit();
  std::cerr << describe_training(model, most_names_shown)
            << (stopped_early ? "Interrupted: wrote the best model so far to " : "Wrote ") << path
            << (goes_beside ? ", and kept " + asked_path : "") << '\n';
}

}  // namespace

Names method_choices() { return names_in(method_names); }
Names effort_choices() { return names_in(effort_names); }

void run_fit(const FitRequest& request) {
  // Unlike Ctrl-C, this signal never means that the program should end at once.
  std::signal(SIGUSR1, stop_training);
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
