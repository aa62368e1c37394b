#include <cmath>
#include <numbers>

#include "cli/reports/note.hpp"
#include "cli/reports/plot.hpp"
#include "cli/reports/report.hpp"
#include "fixtures.hpp"
#include "support/catch.hpp"

using namespace predstate::cli;

TEST_CASE("values are scored on the steps that have a truth") {
  ValueScore score("x", 0);
  score.add({.truth = 5400001, .estimate = 5400004, .low = 5400002, .high = 5400006});
  score.add({.truth = NAN, .estimate = 0, .low = 0, .high = 0});
  score.add({.truth = 5400005, .estimate = 5400001, .low = 5400000, .high = 5400006});
  CHECK(score.steps() == 2);
  CHECK(score.rms_error() == Approx(std::sqrt(12.5)));
  CHECK(score.mean_absolute_error() == Approx(3.5));
  CHECK(score.baseline() == Approx(2));
  CHECK(score.coverage() == 0.5);
}

TEST_CASE("angles are scored around the circle, in their own unit") {
  const double period = GENERATE(2 * std::numbers::pi, 360.0);
  const double radian = period / (2 * std::numbers::pi);
  const double near = period / 2 - 0.1 * radian;
  ValueScore score("heading", period);
  score.add({.truth = near, .estimate = -near, .low = -near - 0.3 * radian, .high = -near + 0.3 * radian});
  score.add({.truth = -near, .estimate = near, .low = near - 0.1 * radian, .high = near + 0.1 * radian});
  CHECK(score.rms_error() / radian == Approx(0.2));
  CHECK(score.baseline() / radian == Approx(0.1).margin(1e-3));
  CHECK(score.coverage() == 0.5);
}

TEST_CASE("a tag that the model does not know counts as an error") {
  TagScore score("gait", {"run", "walk"});
  score.add(1, 1);
  score.add(1, 1);
  score.add(1, 0);
  score.add(0, 0);
  score.add(score.add_unknown("Zürich"), 1);
  CHECK(score.error() == Approx(0.4));
  CHECK(score.baseline() == Approx(0.4));
  CHECK(text_report(score) ==
        "label  steps  wrong  always the commonest tag\n"
        "gait       5  40.0%                     40.0%\n\n"
        "tag     steps  precision  recall\n"
        "run         1      50.0%  100.0%\n"
        "walk        3      66.7%   66.7%\n"
        "Zürich      1          -    0.0%\n\n"
        "truth \\ estimate  run  walk\n"
        "run                 1     0\n"
        "walk                1     2\n"
        "Zürich              0     1\n");
  CHECK_THAT(json_report(score), mentions("\"precision\": null"));
}

TEST_CASE("a note brings back the layout, and another program's note is left alone") {
  const LogLayout written{.sequence = "run",
                          .categories = {{"gear", {"D", "R"}}},
                          .missing = {"-200"},
                          .counters = {"t"},
                          .spare_sequence = "",
                          .clock_by_calendar = true};
  LogLayout layout;
  read_note(write_note(written), layout);
  read_note("trained on the test rig", layout);
  CHECK(layout.sequence == written.sequence);
  CHECK(layout.categories == written.categories);
  CHECK(layout.missing == written.missing);
  CHECK(layout.counters == written.counters);
  CHECK(layout.spare_sequence.empty());
  CHECK(layout.clock_by_calendar);
}

TEST_CASE("the note of a model of format 1 is read") {
  LogLayout layout;
  REQUIRE(read_note(
      R"({"predstate_logs":{"binary_tags":true,"categories":{},"missing":[],"sequence":"run"}})", layout));
  CHECK(layout.sequence == "run");
  CHECK(layout.spare_sequence == "sequence");
  CHECK_FALSE(layout.clock_by_calendar);
}

TEST_CASE("names and tags reach the plot as they are written") {
  if (std::system("gnuplot --version >/dev/null 2>&1") != 0) {
    mark_skipped("gnuplot is not installed");
    return;
  }
  const Scratch scratch;
  const std::string name = "it's `x_1` @2 100%";
  draw({{.name = name, .tags = {"Zürich", "a\\b"}, .sequences = {{{0, 1, 0, 0}, {NAN, 0, 0, 0}}}}},
       scratch.path("tags.svg"));
  CHECK_THAT(scratch.read("tags.svg"), mentions(name) && mentions("Zürich"));
  draw({{.name = name, .sequences = {{{0, 1, -1, 2}, {NAN, 0, -1, 1}}}}}, scratch.path("values.png"));
  CHECK(scratch.read("values.png").starts_with("\x89PNG"));
  CHECK_THROWS_WITH(check_plot_name("plot.pdf"), mentions(".png or .svg"));
}
