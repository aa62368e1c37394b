#include <CLI/CLI.hpp>
#include <charconv>
#include <iostream>

#include "cli/commands.hpp"
#include "predstate/core/limits.hpp"

namespace predstate::cli {
namespace {

constexpr int bad_input = 1;
constexpr int bad_usage = 2;

/// An option that may be repeated and takes one word each time, so that it never swallows a log's name.
CLI::Option* add_repeated(CLI::App& verb, const char* name, Names& values, const char* type,
                          const char* help) {
  return verb.add_option(name, values, help)->allow_extra_args(false)->type_name(type);
}

/// The commas are left in, since only a log's header shows which of them are part of a name.
CLI::Option* add_columns(CLI::App& verb, const char* name, Names& columns, const char* help) {
  return add_repeated(verb, name, columns, "A,B", help);
}

/// CLI11 alone reads 010 as 8, and -1 as the largest unsigned number.
CLI::Option* add_whole_number(CLI::App& verb, const char* name, auto& number, const char* help) {
  const auto read_decimal = [](std::string text) {
    std::uint64_t value = 0;
    const char* const last = text.data() + text.size();
    const auto [end, problem] = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), last, value);
    if (problem != std::errc{} || end != last) {
      throw CLI::ValidationError(text + " is not a whole number from 0 to 2^64 - 1");
    }
    return std::to_string(value);
  };
  return verb.add_option(name, number, help)->transform(read_decimal)->type_name("N");
}

CLI::Option* add_count(CLI::App& verb, const char* name, auto& count, int least, int most, const char* help) {
  return add_whole_number(verb, name, count, help)->check(CLI::Range(least, most).description(""));
}

CLI::Option* add_choice(CLI::App& verb, const char* name, std::string& choice, const Names& choices) {
  std::string help;
  for (const std::string& each : choices) {
    help += (help.empty() ? "One of " : ", ") + each;
  }
  return verb.add_option(name, choice, help)
      ->check(CLI::IsMember(choices).description(""))
      ->type_name("NAME");
}

void add_seed(CLI::App& verb, std::uint64_t& seed) {
  add_whole_number(verb, "--seed", seed, "Seed of all random choices")->capture_default_str();
}

void add_file(CLI::App& verb, const char* name, auto& paths, const char* help) {
  verb.add_option(name, paths, help)->required()->type_name("FILE");
}

void add_threads(CLI::App& verb, int& threads) {
  add_count(verb, "--threads", threads, 1, 1024, "Threads to use (default: all); the result is the same");
}

void add_model_options(CLI::App& verb, FitRequest& request) {
  ColumnChoice& columns = request.columns;
  add_columns(verb, "--label", columns.labels,
              "The ground truth columns, which the model learns to estimate");
  add_columns(verb, "--inputs", columns.inputs,
              "The sensor columns (default: all others but clocks, counters and text)");
  add_columns(verb, "--ignore", columns.ignore, "Columns that are not inputs");
  add_columns(verb, "--categorical", columns.categorical, "Inputs that hold categories, such as a gear");
  add_columns(verb, "--angle", columns.angles, "Labels or inputs that are angles; radians if within 2 pi");
  add_columns(verb, "--degrees", columns.degrees, "Labels or inputs that are angles in degrees");
  add_columns(verb, "--direction", columns.directions,
              "Three labels that are a direction; estimates have norm 1");
  add_columns(verb, "--quaternion", columns.quaternions, "Four labels that are a rotation, of either sign");
  verb.add_option("--sequence", columns.sequence, "The column that names each run (default: sequence)")
      ->type_name("COLUMN");
  verb.add_option("--time", columns.time, "The clock of uneven steps: numbers or ISO dates")
      ->type_name("COLUMN");
  verb.add_flag("--tags", request.tags, "The label's numbers are tags, not values");
  verb.add_flag("--start", request.start, "Learn to use a known label at the start of a sequence");
  add_count(verb, "--forecast", request.forecast, 0, max_forecast,
            "Also learn the labels up to N steps ahead");
  add_choice(verb, "--method", request.method, method_choices())->capture_default_str();
}

void add_fit(CLI::App& app, FitRequest& request) {
  CLI::App& verb = *app.add_subcommand("fit", "Learn a model from logs that have ground truth");
  verb.footer(
      "Example: predstate fit run1.csv run2.csv --label x,y -o robot.model\n"
      "Ctrl-C keeps the best model so far, beside any older one.\n"
      "Under mpirun, the ranks share the files.");
  add_file(verb, "logs", request.logs, "CSV files: a header, then one row for each step");
  verb.add_option("-o,--output", request.output, "The model to write")->required()->type_name("MODEL");
  add_model_options(verb, request);
  add_repeated(verb, "--missing", request.columns.missing, "VALUE",
               "A number or word that means no reading, such as -200");
  add_repeated(verb, "--class-weight", request.class_weights, "TAG=WEIGHT",
               "How much a tag counts (default: 1)");
  verb.add_option("--continue", request.earlier_model, "Train this model further, on the same columns")
      ->type_name("MODEL");
  add_choice(verb, "--effort", request.effort, effort_choices())->capture_default_str();
  add_threads(verb, request.threads);
  add_seed(verb, request.seed);
  verb.callback([&] {
    for (const char* fixed : {"--label", "--inputs", "--ignore", "--categorical", "--angle", "--degrees",
                              "--direction", "--quaternion", "--time", "--tags", "--start", "--forecast"}) {
      if (verb.count(fixed) > 0 && !request.earlier_model.empty()) {
        throw CLI::ExcludesError("--continue", fixed);
      }
    }
    if (request.columns.labels.empty() && request.earlier_model.empty()) {
      throw CLI::RequiredError("--label");
    }
    run_fit(request);
  });
}

CLI::App& add_estimator(CLI::App& app, const char* name, const char* help, EstimateRequest& request) {
  CLI::App& verb = *app.add_subcommand(name, help);
  add_file(verb, "model", request.model, "A model that fit wrote");
  add_file(verb, "logs", request.logs, "CSV files; - is standard input");
  verb.add_option("-o,--output", request.output, "The file to write (default: standard output)")
      ->type_name("FILE");
  verb.add_option("--sequence", request.sequence, "The column that names each run (default: as in training)")
      ->type_name("COLUMN");
  add_repeated(verb, "--missing", request.missing, "VALUE",
               "A number or word that means no reading, beside those of training");
  verb.add_flag("--start", request.start,
                "Read each sequence's first label, for a model fitted with --start");
  add_threads(verb, request.threads);
  return verb;
}

void add_estimators(CLI::App& app, EstimateRequest& request) {
  CLI::App& smooth = add_estimator(app, "smooth", "Estimate each row from its whole sequence", request);
  CLI::App& filter = add_estimator(app, "filter", "Estimate each row from the rows so far", request);
  CLI::App& evaluate = add_estimator(app, "evaluate", "Compare estimates with ground truth", request);
  for (CLI::App* verb : {&smooth, &filter}) {
    verb->add_flag("--uncertainty", request.uncertainty,
                   "Add standard deviations and 90% intervals, or probabilities");
  }
  for (CLI::App* verb : {&filter, &evaluate}) {
    add_count(*verb, "--lag", request.lag, 0, 100'000, "Estimate each row when N more have arrived")
        ->each([&request](const std::string&) { request.causal = true; });
  }
  evaluate.add_flag("--filter", request.causal, "Score the filter instead of the smoother");
  evaluate.add_flag("--json", request.json, "Report as JSON");
  evaluate.add_option("--plot", request.plot, "Draw the first steps to a .png or .svg file")
      ->type_name("FILE");
  smooth.callback([&request] { run_estimate(request); });
  filter.callback([&request] {
    request.causal = true;
    run_estimate(request);
  });
  evaluate.callback([&request] { run_evaluate(request); });
}

void add_info(CLI::App& app, std::string& model) {
  CLI::App& verb = *app.add_subcommand("info", "Describe a model");
  add_file(verb, "model", model, "A model that fit wrote");
  verb.callback([&model] { run_info(model); });
}

void add_simulate(CLI::App& app, SimulateRequest& request) {
  CLI::App& verb = *app.add_subcommand("simulate", "Write the log of a simulated system, with ground truth");
  add_choice(verb, "system", request.system, system_choices())->required();
  verb.add_option("-o,--output", request.output, "The log to write (default: standard output)")
      ->type_name("FILE");
  add_count(verb, "--sequences", request.sequences, 1, 100'000'000, "Runs")->capture_default_str();
  add_count(verb, "--steps", request.steps, 1, 100'000'000, "Steps in each run")->capture_default_str();
  add_seed(verb, request.seed);
  verb.callback([&request] { run_simulate(request); });
}

std::string explain(const CLI::App* app, const CLI::Error& problem) {
  const auto verbs = app->get_subcommands();
  if (!verbs.empty()) {
    return std::string("predstate: ") + problem.what() + "\nSee predstate " + verbs.front()->get_name() +
           " --help\n";
  }
  const Names words = app->remaining();
  return (words.empty() ? "" : "predstate: there is no subcommand " + words.front() + "\n") + app->help();
}

int run(int argc, char** argv) {
  FitRequest fit{.arguments = Names(argv + 1, argv + argc)};
  EstimateRequest estimate;
  SimulateRequest simulate;
  std::string model;
  CLI::App app("Learns filters, smoothers and taggers from sensor logs that have ground truth.", "predstate");
  app.set_version_flag("--version", PREDSTATE_VERSION);
  app.require_subcommand(1);
  app.failure_message(explain);
  add_fit(app, fit);
  add_estimators(app, estimate);
  add_info(app, model);
  add_simulate(app, simulate);
  app.footer(
      "To try it:\n"
      "  predstate simulate tracker -o log.csv\n"
      "  predstate fit log.csv --label x,y -o tracker.model\n"
      "  predstate smooth tracker.model log.csv -o smoothed.csv");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& problem) {
    return app.exit(problem) == 0 ? 0 : bad_usage;
  }
  return 0;
}

}  // namespace
}  // namespace predstate::cli

int main(int argc, char** argv) {
  try {
    return predstate::cli::run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::cerr << "predstate: out of memory\n";
  } catch (const std::exception& problem) {
    std::cerr << "predstate: " << problem.what() << '\n';
  }
  return predstate::cli::bad_input;
}
