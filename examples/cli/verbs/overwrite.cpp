#include "cli/verbs/overwrite.hpp"

#include <fstream>

#include "cli/logs/output.hpp"
#include "predstate/core/model_file.hpp"

namespace predstate::cli {
namespace {

constexpr const char* overwrite_advice = "; choose another name for the output, or remove the file first";

bool starts_like_a_model(const std::string& path) {
  std::string start(detail::magic.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == detail::magic;
}

bool is_log_for(const std::string& path, const LogLayout& layout) {
  try {
    const Table table(open_bytes(path), wanted_columns(layout, false));
    // Estimates repeat clocks, and a clock may be all that a model reads.
    return !std::ranges::all_of(layout.inputs, [&](const std::string& name) {
      return counts_rows(table, table.header().all_named(name).front());
    });
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void refuse_to_replace_other_than_model(const std::string& path) {
  require(!holds_data(path) || starts_like_a_model(path), path, " exists and is not a model",
          overwrite_advice);
}

void refuse_to_replace_model(const std::string& path) {
  require(!holds_data(path) || !starts_like_a_model(path), path, " is a model", overwrite_advice);
}

void refuse_to_replace_model_or_log(const std::string& path, const LogLayout& layout) {
  refuse_to_replace_model(path);
  require(!holds_data(path) || !is_log_for(path, layout), path, " is a log with the model's inputs",
          overwrite_advice);
}

}  // namespace predstate::cli
