// Names are METHOD/STEPS/SHAPE/WAY/FEATURE, as in linear/1000/short/library/smooth.

#include <cstdlib>

#include "benchmarks/speed/measure.hpp"
#include "benchmarks/speed/suites.hpp"
#include "benchmarks/speed/workload.hpp"

namespace predstate::speed {
namespace {

using Action = std::function<void()>;
using Feature = Action (*)(const Subject&, Workload&);

std::string saved_model(const Subject& subject) {
  std::string path = temporary_path(subject.name + ".model");
  save(model_of(subject), path);
  return path;
}

/// One word for the shell.
std::string shell_word(const std::string& text) {
  require(text.find('\'') == std::string::npos, "cannot give the shell ", text);
  return " '" + text + "' ";
}

/// `before` is the start of the shell's line, for a pipe.
Action command(const std::string& arguments, const std::string& before = {}) {
  return [line = before + shell_word(PREDSTATE_COMMAND) + arguments] {
    require(std::system((line + " >/dev/null 2>&1").c_str()) == 0, "this failed: ", line);
  };
}

Action library_fit(const Subject& subject, Workload& workload) {
  return [&] { benchmark::DoNotOptimize(fit_on_one_thread(subject, workload)); };
}

template <Pass Wanted>
Action library_estimate(const Subject& subject, Workload& workload) {
  return [model = model_of(subject), sequences = workload.observations()] {
    benchmark::DoNotOptimize(model.estimate(sequences, {.pass = Wanted, .threads = 1}));
  };
}

Action library_stream(const Subject& subject, Workload& workload) {
  return [stream = model_of(subject).stream(), &logs = workload.logs()]() mutable {
    for (Index i = 0; i < logs.size(); ++i) {
      stream.reset();
      for (Index t = 0; t < logs.length(i); ++t) {
        benchmark::DoNotOptimize(stream.push(logs[i].observations.col(t)));
      }
    }
  };
}

Action read_csv(const Subject& subject, Workload& workload) {
  return [model = saved_model(subject), log = workload.file()] {
    benchmark::DoNotOptimize(read_observations(model, {log}));
  };
}

Action write_csv(const Subject& /*subject*/, Workload& workload) {
  return [&] { workload.write("/dev/null"); };
}

Action command_fit(const Subject& subject, Workload& workload) {
  std::string labels;
  for (const std::string& name : workload.logs().schema().label_names) {
    labels += (labels.empty() ? "" : ",") + name;
  }
  return command(concatenate("fit", shell_word(workload.file()), "--threads 1 --method ", subject.name,
                             " --label ", labels, " -o", shell_word(temporary_path("fitted.model"))));
}

template <Pass Wanted>
Action command_estimate(const Subject& subject, Workload& workload) {
  return command(concatenate(Wanted == Pass::smoothed ? "smooth" : "filter", shell_word(saved_model(subject)),
                             shell_word(workload.file()), "--threads 1"));
}

Action command_stream(const Subject& subject, Workload& workload) {
  return command("filter" + shell_word(saved_model(subject)) + "-",
                 "cat" + shell_word(workload.file()) + "|");
}

void register_files(const Subject& subject) {
  add_job(subject.name + "/library/save", [&] {
    return Job{0, [model = model_of(subject)] { save(model, temporary_path("saved.model")); }};
  });
  add_job(subject.name + "/library/load", [&] {
    return Job{0, [path = saved_model(subject)] { benchmark::DoNotOptimize(load<AnyModel>(path)); }};
  });
  add_job(subject.name + "/command/info",
          [&] { return Job{0, command("info" + shell_word(saved_model(subject)))}; });
}

}  // namespace

void register_features() {
  const std::vector<std::pair<std::string, Feature>> features{
      {"library/fit", library_fit},
      {"library/smooth", library_estimate<Pass::smoothed>},
      {"library/filter", library_estimate<Pass::causal>},
      {"library/stream", library_stream},
      {"command/fit", command_fit},
      {"command/smooth", command_estimate<Pass::smoothed>},
      {"command/filter", command_estimate<Pass::causal>},
      {"command/stream", command_stream},
      {"csv/read", read_csv},
      {"csv/write", write_csv}};
  for (const Subject& subject : subjects) {
    register_files(subject);
    for (const Index steps : {1000, 10'000'000}) {
      for (const Index length : {short_length, steps}) {
        for (const auto& [name, feature] : features) {
          add_job(concatenate(subject.name, "/", steps, length == steps ? "/long/" : "/short/", name),
                  [&subject, steps, length, prepare = feature] {
                    return Job{steps, prepare(subject, Workload::shared(subject.system, steps, length))};
                  });
        }
      }
    }
  }
}

}  // namespace predstate::speed
