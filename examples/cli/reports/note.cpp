#include "cli/reports/note.hpp"

#include <nlohmann/json.hpp>

namespace predstate::cli {

std::string write_note(const LogLayout& layout) {
  const nlohmann::json logs{{"sequence", layout.sequence},
                            {"missing", layout.missing},
                            {"categories", layout.categories},
                            {"binary_tags", layout.binary_tags},
                            {"counters", layout.counters},
                            {"spare_sequence", layout.spare_sequence},
                            {"clock_by_calendar", layout.clock_by_calendar}};
  return nlohmann::json{{"predstate_logs", logs}}.dump();
}

bool read_note(const std::string& note, LogLayout& layout) {
  const auto json = nlohmann::json::parse(note, nullptr, false);
  if (!json.contains("predstate_logs")) {
    return false;
  }
  const auto& logs = json.at("predstate_logs");
  logs.at("sequence").get_to(layout.sequence);
  logs.at("missing").get_to(layout.missing);
  logs.at("categories").get_to(layout.categories);
  logs.at("binary_tags").get_to(layout.binary_tags);
  // Models of format 1 lack the rest.
  layout.counters = logs.value("counters", layout.counters);
  layout.spare_sequence = logs.value("spare_sequence", layout.spare_sequence);
  layout.clock_by_calendar = logs.value("clock_by_calendar", layout.clock_by_calendar);
  return true;
}

}  // namespace predstate::cli
