// Any bytes must either be read into finite or missing numbers, or be refused with an `Error`.
//
//     fuzz_log_reader -dict=tests/fuzz/log_reader.dict -max_total_time=600

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "cli/logs/parsed_logs.hpp"
#include "cli/logs/vocabulary.hpp"

namespace {

using namespace predstate::cli;

void read_log(const std::string& text, const ColumnChoice& choice, LabelHint hint) {
  Table table(bytes_in_memory("log", text), wanted_columns(choice));
  const LogLayout layout = choose_layout(table, choice);
  ParsedLogs logs(layout, hint, 1 << 16);
  logs.add(std::move(table));
  std::vector<double> numbers(logs.steps().size());
  logs.steps().read(0, numbers);
  if (std::ranges::any_of(numbers, [](double number) { return std::isinf(number); })) {
    std::abort();
  }

  Vocabulary vocabulary = settle(layout, hint, logs.findings());
  leave_out_counters(vocabulary, {}, logs.findings());
  const LogLayout& trained = vocabulary.layout;
  LogReader again(Table(bytes_in_memory("log", text), wanted_columns(trained, false)), trained, false);
  while (again.next()) {
    again.read_inputs(numbers, [](std::size_t, std::string_view) { return 0.0; });
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const std::vector<ColumnChoice> choices{
      {.labels = {"y"}},
      {.labels = {"y", "x"}, .missing = {"-200", "ERR"}},
      {.labels = {"y"}, .categorical = {"c"}, .time = "t"},
  };
  if (size > 0) {
    try {
      read_log({bytes + 1, bytes + size}, choices[bytes[0] % 3], static_cast<LabelHint>(bytes[0] / 3 % 3));
    } catch (const predstate::Error&) {
      return 0;
    }
  }
  return 0;
}
