#pragma once

// What the papers' experiments share: their command line, tables and plots.

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace predstate::papers {

/// Printed as a table with a row for each method, and drawn as a panel with a line for each.
struct Results {
  struct Method {
    std::string name;
    /// One for each column; NaN leaves a gap.
    std::vector<double> values;
  };

  /// What the values are, such as "tag error, %".
  std::string measure;
  /// What the columns differ in, and their headings.
  std::string varied;
  std::vector<std::string> columns;
  std::vector<Method> methods{};
  bool logarithmic = false;
};

/// To standard output.
void print(const Results& results);

/// One panel above another, to a .png or .svg file. Runs gnuplot.
void draw(const std::vector<Results>& panels, const std::string& path);

/// From a data folder, which is empty if none was given.
using Experiment = std::function<std::vector<Results>(const std::string& folder)>;

/// Further words of a command line, and the flags that they set.
using Switches = std::map<std::string, bool*>;

/// The `main` of `NAME [FOLDER] [--plot FILE]`: runs the experiment, prints the results that it returns and
/// draws them, by default to NAME.png. Returns the exit status.
int run(int count, char** words, const std::string& name, const Experiment& experiment,
        const Switches& switches = {});

}  // namespace predstate::papers
