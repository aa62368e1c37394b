#pragma once

#include <sys/wait.h>

#include <cmath>
#include <cstdlib>
#include <map>
#include <vector>

#include "fixtures.hpp"
#include "support/catch.hpp"

/// A table without quotes, column by column.
class Csv {
 public:
  explicit Csv(const std::string& text) {
    std::istringstream lines(text);
    std::getline(lines, header_);
    const std::vector<std::string> names = split(header_);
    for (std::string line; std::getline(lines, line);) {
      const std::vector<std::string> cells = split(line);
      for (std::size_t column = 0; column < names.size(); ++column) {
        columns_[names[column]].push_back(cells.at(column));
      }
    }
  }

  [[nodiscard]] const std::string& header() const { return header_; }
  [[nodiscard]] const std::vector<std::string>& text(const std::string& name) const {
    return columns_.at(name);
  }
  [[nodiscard]] std::vector<double> numbers(const std::string& name) const {
    std::vector<double> values;
    for (const std::string& cell : text(name)) {
      values.push_back(std::stod(cell));
    }
    return values;
  }

 private:
  static std::vector<std::string> split(const std::string& line) {
    std::vector<std::string> cells;
    std::istringstream stream(line + ',');
    for (std::string cell; std::getline(stream, cell, ',');) {
      cells.push_back(cell);
    }
    return cells;
  }

  std::string header_;
  std::map<std::string, std::vector<std::string>> columns_;
};

inline double rms_difference(const std::vector<double>& some, const std::vector<double>& others) {
  REQUIRE(some.size() == others.size());
  double squares = 0;
  for (std::size_t i = 0; i < some.size(); ++i) {
    squares += std::pow(some[i] - others[i], 2);
  }
  return std::sqrt(squares / static_cast<double>(some.size()));
}

/// Runs shell lines in a scratch folder, with the built `predstate` first on the path.
class Shell : public Scratch {
 public:
  /// Standard output of a line that must succeed.
  std::string run(const std::string& line) const {  // NOLINT(modernize-use-nodiscard)
    const int code = status(line);
    INFO(line << '\n' << messages());
    REQUIRE(code == 0);
    return read(".out");
  }

  /// Standard error of a line that must be refused.
  [[nodiscard]] std::string refusal(const std::string& line) const {
    const int code = status(line);
    INFO(line << '\n' << messages());
    REQUIRE((code == 1 || code == 2));
    return messages();
  }

  /// Standard error of the last line.
  [[nodiscard]] std::string messages() const { return read(".err"); }

 private:
  [[nodiscard]] int status(const std::string& line) const {
    const std::string folder = std::filesystem::path(PREDSTATE_COMMAND).parent_path();
    const int result = std::system(
        ("cd '" + path("") + "' && PATH='" + folder + "':$PATH && (" + line + "\n) >.out 2>.err").c_str());
    return WIFEXITED(result) ? WEXITSTATUS(result) : -1;
  }
};
