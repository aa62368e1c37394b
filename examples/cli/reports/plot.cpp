#include "cli/reports/plot.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <iomanip>
#include <set>
#include <sstream>

#include "cli/logs/file.hpp"
#include "cli/logs/output.hpp"
#include "cli/logs/text.hpp"

namespace predstate::cli {
namespace {

bool is_svg(const std::string& path) { return lower_case(path).ends_with(".svg"); }

/// The rows are step, truth, estimate, low and high. Lines break between sequences and where an angle wraps.
std::size_t write_steps(std::ostream& script, const Panel& panel) {
  std::size_t count = 0;
  script << "$steps << END\n";
  for (const auto& sequence : panel.sequences) {
    double previous = NAN;
    for (const ValueStep& step : sequence) {
      const bool wraps = panel.period > 0 && std::abs(step.estimate - previous) > panel.period / 2;
      const double truth = panel.period > 0
                               ? step.estimate + angle_between(step.truth, step.estimate, panel.period)
                               : step.truth;
      script << (wraps ? "\n" : "") << count++ << ' ' << truth << ' ' << step.estimate << ' ' << step.low
             << ' ' << step.high << '\n';
      previous = step.estimate;
    }
    script << '\n';
  }
  script << "END\n";
  return count;
}

void plot_values(std::ostream& script) {
  script << "plot $steps using 1:4:5 with filledcurves lc rgb '#c6dbef' title '90% interval', "
            "$steps using 1:3 with lines lw 2 lc rgb '#2171b5' title 'estimate', "
            "$steps using 1:2 with points pt 7 ps 0.35 lc rgb '#222222' title 'truth'\n"
            "unset key\n";
}

/// gnuplot's own eight colours suit colour-blind readers; more tags go round the colour wheel.
std::string tag_colour(std::size_t rank, std::size_t count) {
  return count <= 8
             ? std::to_string(rank + 1)
             : concatenate("rgb hsv2rgb(", rank, "./", count, ", 0.6, ", rank % 2 == 0 ? 0.95 : 0.7, ")");
}

void plot_tags(std::ostream& script, const Panel& panel) {
  std::set<int> shown;
  for (const auto& sequence : panel.sequences) {
    for (const ValueStep& step : sequence) {
      shown.insert(static_cast<int>(step.estimate));
      shown.insert(static_cast<int>(std::isnan(step.truth) ? step.estimate : step.truth));
    }
  }
  script << "set yrange [-0.5:1.5]\nset ytics ('estimate' 0, 'truth' 1) scale 0\nplot ";
  std::size_t rank = 0;
  for (const int tag : shown) {
    const std::string colour = tag_colour(rank++, shown.size());
    for (const int strip : {0, 1}) {
      script << "$steps using 1:($" << 3 - strip << " == " << tag << " ? " << strip
             << " : NaN):(0.5):(0.4) with boxxyerror lc " << colour
             << (strip == 0 ? " title " + gnuplot_literal(panel.tags[tag]) : " notitle") << ", ";
    }
  }
  script << "NaN notitle\n";
}

std::string plot_preamble(std::size_t panels, std::size_t panel_height, bool svg) {
  return concatenate("set encoding utf8\nset terminal ", svg ? "svg" : "pngcairo", " size 900,",
                     100 + panel_height * panels, " noenhanced background 'white' font 'sans,10'\n",
                     "set style fill solid noborder\nset border 3 lc rgb '#666666'\nset tics nomirror out\n",
                     "set key above horizontal\nset lmargin 12\nset rmargin 3\nset multiplot layout ", panels,
                     ",1\n");
}

void run_gnuplot(const File& script, const File& picture) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, script.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, picture.descriptor(), STDOUT_FILENO);
  std::string program = "gnuplot";
  std::string default_settings = "--default-settings";
  const std::array<char*, 3> arguments{program.data(), default_settings.data(), nullptr};
  pid_t process = 0;
  const int problem = posix_spawnp(&process, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  require(problem == 0, "--plot needs gnuplot (Debian: gnuplot-nox): ", std::strerror(problem));
  int status = 0;
  require(waitpid(process, &status, 0) == process && status == 0, "gnuplot could not draw the plot");
}

}  // namespace

void check_plot_name(const std::string& path) {
  require(is_svg(path) || lower_case(path).ends_with(".png"), "the plot ", path, " must end in .png or .svg");
}

/// Every byte is an octal escape, so that no quote, backquote or macro reaches gnuplot's parser.
std::string gnuplot_literal(std::string_view text) {
  std::ostringstream out;
  out << '"' << std::oct << std::setfill('0');
  for (const unsigned char byte : printable(text)) {
    out << '\\' << std::setw(4) << int{byte};
  }
  return out.str() + '"';
}

void draw_script(const std::string& plots, std::size_t panels, std::size_t panel_height,
                 const std::string& path) {
  const File script = File::temporary();
  const File picture = File::temporary();
  const std::string commands =
      plot_preamble(panels, panel_height, is_svg(path)) + plots + "unset multiplot\n";
  script.write(std::as_bytes(std::span(commands)));
  lseek(script.descriptor(), 0, SEEK_SET);
  run_gnuplot(script, picture);

  std::string bytes(lseek(picture.descriptor(), 0, SEEK_END), '\0');
  picture.read_at(0, std::as_writable_bytes(std::span(bytes)));
  OutputFile output(path);
  output.write(bytes);
  output.commit();
}

void draw(const std::vector<Panel>& panels, const std::string& path) {
  std::ostringstream script;
  script << std::setprecision(15);
  for (const Panel& panel : panels) {
    const std::size_t steps = write_steps(script, panel);
    script << "set xrange [-0.5:" << steps << "-0.5]\nset ylabel " << gnuplot_literal(panel.name) << '\n'
           << (&panel == &panels.back() ? "set xlabel 'step'\n" : "");
    panel.tags.empty() ? plot_values(script) : plot_tags(script, panel);
  }
  draw_script(script.str(), panels.size(), 190, path);
}

}  // namespace predstate::cli
