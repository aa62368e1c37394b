#pragma once

#include "shell.hpp"

/// A folder with train.csv, test.csv and a linear model of the tracker, whose labels are x and y.
struct Tracker : Shell {
  explicit Tracker(const std::string& options = "") {
    run("predstate simulate tracker -o train.csv --sequences 30 --steps 60");
    run("predstate simulate tracker -o test.csv --sequences 10 --steps 60 --seed 2");
    run("predstate fit train.csv --label x,y --method linear -o model " + options);
  }

  [[nodiscard]] double error(const std::string& line, const std::string& column = "x") const {
    return rms_difference(Csv(run(line)).numbers(column), Csv(read("test.csv")).numbers("x"));
  }
};
