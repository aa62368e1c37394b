#pragma once

#include "robots/systems.hpp"

namespace predstate::robots {

/// Coefficients for a unit length of rod.
struct Drag {
  double across = 7.5;
  double along = 0.3;
};

System cartpole();
System bicycle();
System helicopter();
System swimmer(Drag drag);
System oscillator();
System tracker();
System pendulum();

}  // namespace predstate::robots
