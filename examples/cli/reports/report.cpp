#include "cli/reports/report.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "cli/logs/text.hpp"
#include "predstate/core/error.hpp"

namespace predstate::cli {
namespace {

std::size_t characters(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

std::string dump(const nlohmann::json& report) {
  return report.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

std::string confusion_table(const TagScore& score) {
  constexpr std::size_t widest = 30;
  const auto& counts = score.confusion();
  if (counts[0].size() > widest) {
    return "The confusion matrix is too wide to print; --json has it.\n";
  }
  TextRows rows{{"truth \\ estimate"}};
  for (std::size_t tag = 0; tag < counts.size(); ++tag) {
    if (tag < counts[0].size()) {
      rows[0].push_back(score.tags()[tag]);
    }
    rows.push_back({score.tags()[tag]});
    for (const std::size_t count : counts[tag]) {
      rows.back().push_back(std::to_string(count));
    }
  }
  return align(rows);
}

}  // namespace

std::string align(const TextRows& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], characters(row[column]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - characters(row[column]), ' ');
      text += column == 0 ? printable(row[column]) + padding : padding + "  " + printable(row[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string short_number(double value) {
  return std::isnan(value) ? "-" : concatenate(std::setprecision(4), value);
}

std::string percent(double share) {
  return std::isnan(share) ? "-" : concatenate(std::fixed, std::setprecision(1), 100 * share, '%');
}

std::string unit_name(const std::vector<std::string>& labels) {
  return (labels.size() == 3 ? "Direction " : "Quaternion ") + cite_all(labels);
}

std::string text_report(std::span<const ValueScore> scores, std::span<const AngleScore> angles) {
  TextRows rows{{"label", "steps", "RMS error", "always the mean", "mean absolute error", "in 90% interval"}};
  for (const ValueScore& score : scores) {
    rows.push_back({score.name(), std::to_string(score.steps()), short_number(score.rms_error()),
                    short_number(score.baseline()), short_number(score.mean_absolute_error()),
                    percent(score.coverage())});
  }
  std::string text = align(rows);
  for (const AngleScore& angle : angles) {
    text += concatenate(unit_name(angle.labels()), ": RMS error ", short_number(angle.rms_error()),
                        " degrees, mean ", short_number(angle.mean_absolute_error()), '\n');
  }
  return text;
}

std::string text_report(const TagScore& score) {
  const TextRows totals{
      {"label", "steps", "wrong", "always the commonest tag"},
      {score.name(), std::to_string(score.steps()), percent(score.error()), percent(score.baseline())}};
  TextRows tags{{"tag", "steps", "precision", "recall"}};
  for (std::size_t tag = 0; tag < score.tags().size(); ++tag) {
    tags.push_back({score.tags()[tag], std::to_string(score.steps(tag)), percent(score.precision(tag)),
                    percent(score.recall(tag))});
  }
  return align(totals) + '\n' + align(tags) + '\n' + confusion_table(score);
}

std::string json_report(std::span<const ValueScore> scores, std::span<const AngleScore> angles) {
  nlohmann::json labels;
  for (const ValueScore& score : scores) {
    labels.push_back({{"name", score.name()},
                      {"steps", score.steps()},
                      {"error", score.rms_error()},
                      {"baseline", score.baseline()},
                      {"mean_absolute_error", score.mean_absolute_error()},
                      {"coverage", score.coverage()}});
  }
  nlohmann::json report{{"kind", "values"}, {"labels", labels}};
  for (const AngleScore& angle : angles) {
    report["angles"].push_back({{"labels", angle.labels()},
                                {"steps", angle.steps()},
                                {"error", angle.rms_error()},
                                {"mean_absolute_error", angle.mean_absolute_error()}});
  }
  return dump(report);
}

std::string json_report(const TagScore& score) {
  nlohmann::json label{{"name", score.name()},
                       {"steps", score.steps()},
                       {"error", score.error()},
                       {"baseline", score.baseline()},
                       {"confusion", score.confusion()}};
  for (std::size_t tag = 0; tag < score.tags().size(); ++tag) {
    label["tags"].push_back({{"name", score.tags()[tag]},
                             {"steps", score.steps(tag)},
                             {"precision", score.precision(tag)},
                             {"recall", score.recall(tag)}});
  }
  return dump({{"kind", "tags"}, {"labels", nlohmann::json::array({label})}});
}

}  // namespace predstate::cli
