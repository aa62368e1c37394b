#include "papers/results.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <sstream>

#include "cli/reports/plot.hpp"
#include "predstate/core/error.hpp"

namespace predstate::papers {
namespace {

void write_panel(std::ostream& script, const Results& results) {
  script << "$values << END\n";
  for (std::size_t column = 0; column < results.columns.size(); ++column) {
    script << column;
    for (const Results::Method& method : results.methods) {
      script << ' ' << method.values.at(column);
    }
    script << '\n';
  }
  script << "END\nset xtics (";
  for (std::size_t column = 0; column < results.columns.size(); ++column) {
    script << (column > 0 ? ", " : "") << cli::gnuplot_literal(results.columns[column]) << ' ' << column;
  }
  script << ")\nset xrange [-0.3:" << results.columns.size() << "-0.7]\nset xlabel "
         << cli::gnuplot_literal(results.varied) << "\nset ylabel " << cli::gnuplot_literal(results.measure)
         << (results.logarithmic ? "\nset" : "\nunset") << " logscale y\nset key outside right vertical\n"
         << "set rmargin 34\nplot ";
  for (std::size_t i = 0; i < results.methods.size(); ++i) {
    script << (i > 0 ? ", " : "") << "$values using 1:" << i + 2 << " with linespoints lw 2 title "
           << cli::gnuplot_literal(results.methods[i].name);
  }
  script << '\n';
}

}  // namespace

void print(const Results& results) {
  std::size_t name_width = results.varied.size();
  for (const Results::Method& method : results.methods) {
    name_width = std::max(name_width, method.name.size());
  }
  const auto print_row = [&](const std::string& name, const auto& cell) {
    std::cout << std::left << std::setw(static_cast<int>(name_width)) << name << std::right;
    for (std::size_t column = 0; column < results.columns.size(); ++column) {
      std::cout << "  " << std::setw(std::max(8, static_cast<int>(results.columns[column].size())))
                << cell(column);
    }
    std::cout << '\n';
  };
  std::cout << results.measure << '\n';
  print_row(results.varied, [&](std::size_t column) { return results.columns[column]; });
  for (const Results::Method& method : results.methods) {
    print_row(method.name, [&](std::size_t column) {
      const double value = method.values.at(column);
      return std::isnan(value) ? "-" : concatenate(std::showpoint, std::setprecision(3), value);
    });
  }
  std::cout << std::endl;
}

void draw(const std::vector<Results>& panels, const std::string& path) {
  std::ostringstream script;
  for (const Results& results : panels) {
    write_panel(script, results);
  }
  cli::draw_script(script.str(), panels.size(), 300, path);
}

int run(int count, char** words, const std::string& name, const Experiment& experiment,
        const Switches& switches) {
  try {
    std::string usage = "usage: " + name + " [FOLDER] [--plot FILE]";
    for (const auto& [word, flag] : switches) {
      usage += " [" + word + "]";
    }
    std::string folder;
    std::string plot = name + ".png";
    for (int i = 1; i < count; ++i) {
      const std::string word = words[i];
      if (word == "--plot" && i + 1 < count) {
        plot = words[++i];
      } else if (switches.contains(word)) {
        *switches.at(word) = true;
      } else {
        require(folder.empty() && !word.starts_with('-'), usage);
        folder = word;
      }
    }
    cli::check_plot_name(plot);
    const std::vector<Results> panels = experiment(folder);
    std::for_each(panels.begin(), panels.end(), print);
    if (!panels.empty()) {
      draw(panels, plot);
      std::cerr << "drew " << plot << '\n';
    }
    return 0;
  } catch (const std::exception& problem) {
    std::cerr << name << ": " << problem.what() << '\n';
    return 1;
  }
}

}  // namespace predstate::papers
