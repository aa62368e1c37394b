#include "papers/tagged_logs.hpp"

#include <optional>

#include "cli/logs/log_files.hpp"
#include "cli/logs/log_reader.hpp"

namespace predstate::papers {

Dataset<Tags> read_tagged(const std::vector<std::string>& paths, const std::string& label) {
  const cli::ColumnChoice choice{.labels = {label}};
  cli::LogFiles files(paths, "", [](double /*share*/) {});
  std::optional<cli::LogLayout> layout;
  Dataset<Tags> logs;
  std::vector<double> inputs;
  Tags::Labels tags;
  const auto end_sequence = [&] {
    if (!tags.empty()) {
      logs.add(Matrix::Map(inputs.data(), std::ssize(layout->inputs), std::ssize(tags)), tags);
    }
    inputs.clear();
    tags.clear();
  };
  while (files.has_next()) {
    cli::Table table = files.open_next(cli::wanted_columns(choice));
    if (!layout) {
      layout = cli::choose_layout(table, choice);
    }
    for (cli::LogReader log(std::move(table), *layout, true); log.next();) {
      if (log.starts_sequence()) {
        end_sequence();
      }
      inputs.resize(inputs.size() + layout->inputs.size());
      log.read_inputs(std::span(inputs).last(layout->inputs.size()),
                      [&](std::size_t row, std::string_view /*text*/) -> double {
                        fail(log.table().where(), "the input ", layout->inputs[row], " is not a number");
                      });
      tags.emplace_back(log.tag());
    }
  }
  end_sequence();
  return logs;
}

}  // namespace predstate::papers
