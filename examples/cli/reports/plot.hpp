#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/reports/scores.hpp"

namespace predstate::cli {

/// One label's panel. For tags, truth and estimate are numbers into `tags`.
struct Panel {
  std::string name;
  /// A full turn for an angle, and otherwise 0.
  double period = 0;
  std::vector<std::string> tags{};
  std::vector<std::vector<ValueStep>> sequences{};
};

/// Refuses a name that ends in neither .png nor .svg.
void check_plot_name(const std::string& path);

/// Runs gnuplot. It sees names and tags only as escaped text, and never sees the path.
void draw(const std::vector<Panel>& panels, const std::string& path);

/// The same for any gnuplot commands that make `panels` plots, each about `panel_height` pixels high.
void draw_script(const std::string& plots, std::size_t panels, std::size_t panel_height,
                 const std::string& path);

/// Text as a string in a gnuplot command.
std::string gnuplot_literal(std::string_view text);

}  // namespace predstate::cli
