#include "benchmarks/speed/workload.hpp"

#include <cstdlib>
#include <map>
#include <optional>
#include <tuple>

#include "cli/logs/log_files.hpp"
#include "cli/logs/log_reader.hpp"
#include "cli/logs/writer.hpp"
#include "cli/verbs/loaded_model.hpp"
#include "predstate/automatic/fit.hpp"

namespace predstate::speed {

std::string temporary_path(const std::string& name) {
  struct Folder {
    std::string path = std::filesystem::temp_directory_path() / "predstate-speed-XXXXXX";
    Folder() { require(mkdtemp(path.data()) != nullptr, "cannot make ", path); }
    ~Folder() { std::filesystem::remove_all(path); }
  };
  static const Folder folder;
  return folder.path + "/" + name;
}

Workload::Workload(const std::string& system, Index steps, Index length) {
  const robots::System simulated = robots::find_system(system);
  logs_ =
      Dataset<Values>({.input_names = simulated.observation_names(), .label_names = simulated.label_names()});
  Random random(steps);
  const robots::Trajectory run = robots::simulate(simulated, steps, random);
  for (Index first = 0; first + length <= steps; first += length) {
    logs_.add(run.observations.middleCols(first, length), run.labels.middleCols(first, length));
  }
}

Workload& Workload::shared(const std::string& system, Index steps, Index length) {
  static std::tuple<std::string, Index, Index> key;
  static std::optional<Workload> latest;
  if (key != std::tie(system, steps, length)) {
    key = {system, steps, length};
    latest.emplace(system, steps, length);
  }
  return *latest;
}

std::vector<Matrix> Workload::observations() const {
  std::vector<Matrix> sequences(logs_.size());
  for (Index i = 0; i < logs_.size(); ++i) {
    sequences[i] = logs_[i].observations;
  }
  return sequences;
}

void Workload::write(const std::string& path) const {
  cli::CsvWriter writer(path);
  writer.text(cli::default_sequence);
  for (const cli::Names* names : {&logs_.schema().input_names, &logs_.schema().label_names}) {
    std::ranges::for_each(*names, [&](const std::string& name) { writer.text(name); });
  }
  writer.end_row();
  for (Index i = 0; i < logs_.size(); ++i) {
    const std::string name = std::to_string(i);
    for (Index t = 0; t < logs_.length(i); ++t) {
      writer.text(name);
      for (const Matrix* part : {&logs_[i].observations, &logs_[i].labels}) {
        std::for_each_n(part->col(t).data(), part->rows(), [&](double value) { writer.number(value); });
      }
      writer.end_row();
    }
  }
  writer.commit();
}

const std::string& Workload::file() {
  if (file_.empty()) {
    file_ = temporary_path("log.csv");
    write(file_);
  }
  return file_;
}

AnyModel fit_on_one_thread(const Subject& subject, const Workload& workload) {
  return fit(workload.logs(), {.method = subject.method, .threads = 1});
}

const AnyModel& model_of(const Subject& subject) {
  static std::map<std::string, AnyModel> models;
  if (!models.contains(subject.name)) {
    models[subject.name] = fit_on_one_thread(subject, {subject.system, 100 * short_length, short_length});
  }
  return models[subject.name];
}

std::vector<Matrix> read_observations(const std::string& model_path,
                                      const std::vector<std::string>& log_paths) {
  const cli::LoadedModel loaded(model_path);
  const Index rows = loaded.model.observation_rows();
  const cli::LogReader::Categorise categorise = [&](std::size_t row, std::string_view text) {
    return loaded.categories[row].find(text).value_or(missing);
  };
  std::vector<std::vector<double>> numbers;
  for (cli::LogFiles files(log_paths, "", [](double /*share*/) {}); files.has_next();) {
    cli::LogReader log(files.open_next(cli::wanted_columns(loaded.layout, false)), loaded.layout, false);
    while (log.next()) {
      std::vector<double>& sequence = log.starts_sequence() ? numbers.emplace_back() : numbers.back();
      sequence.resize(sequence.size() + rows);
      log.read_inputs(std::span(sequence).last(rows), categorise);
    }
  }
  std::vector<Matrix> sequences(numbers.size());
  std::ranges::transform(numbers, sequences.begin(), [&](const std::vector<double>& sequence) {
    return Matrix(Matrix::Map(sequence.data(), rows, std::ssize(sequence) / rows));
  });
  return sequences;
}

}  // namespace predstate::speed
