#include <nlohmann/json.hpp>

#include "shell.hpp"

TEST_CASE("a direction is recognised or declared, and reports give its angle and what turns it") {
  const Shell shell;
  // Gravity swings about one axis.
  shell.run(R"(awk -v OFS=, 'BEGIN { print "rate,ax,ay,az,x,y,z"; for (t = 0; t < 900; ++t) {
    rate = 0.05 * sin(t / 9) + 0.04 * sin(t / 23); a += rate; x = 0; y = sin(a); z = cos(a)
    print rate, x + 0.1 * sin(t * t), y + 0.1 * sin(2 * t * t), z + 0.1 * sin(3 * t * t), x, y, z } }' > log.csv)");
  shell.run("predstate fit log.csv --label x,y,z --method carried -o model");
  CHECK_THAT(shell.run("predstate info model"),
             mentions(R"(Direction "x", "y", "z": RMS error)") && mentions("is turned by rate ("));
  const auto report = nlohmann::json::parse(shell.run("predstate evaluate model log.csv --json"));
  // One reading is off by about 6 degrees.
  CHECK(report["angles"][0]["error"] < 2);
  CHECK_THAT(Csv(shell.run("predstate smooth model log.csv --uncertainty")).header(),
             mentions("y_sd,y_low,y_high"));

  shell.run("predstate fit log.csv --label ax,ay,az --direction ax,ay,az --method linear -o declared");
  const Csv declared(shell.run("predstate smooth declared log.csv"));
  CHECK(std::hypot(declared.numbers("ax")[9], declared.numbers("ay")[9], declared.numbers("az")[9]) ==
        Approx(1).margin(1e-4));
  CHECK_THAT(shell.refusal("predstate fit log.csv --label x,y,z --quaternion x,y,z -o model"),
             mentions("takes 4 labels"));
  CHECK_THAT(shell.refusal("predstate fit log.csv --label x,y,z --direction x,y,az -o model"),
             mentions("not among the labels"));
}
