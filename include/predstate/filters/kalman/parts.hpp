#pragma once

#include <algorithm>
#include <memory>

#include "predstate/detail/kernel.hpp"

// What a learned Kalman filter is made of. Its state holds the labels, standardised or in radians, then
// perhaps their rates, then biases. Motion and sensors are sparse polynomials of a vector of "bases":
//
// 1. The recent values of the controls.
// 2. How a sensor sees its landmark: see `Sight`.
// 3. Two for each coordinate of the state: its value and 0, or an angle's cosine and sine.

namespace predstate::detail {

namespace kernels {

/// A weight times up to four factors. Each is a base, clamped and less a centre, so it may be a hinge.
struct Monomial {
  PREDSTATE_MEMBERS(real weight = 0; integer degree = 0; integer bases[4] = {}; real low[4] = {};
                    real high[4] = {}; real centre[4] = {};);
  static constexpr Index most_factors = 4;

  [[nodiscard]] Monomial times(Index base, double middle = 0, double from = -HUGE_VAL,
                               double to = HUGE_VAL) const {
    Monomial product = *this;
    product.bases[degree] = base;
    product.low[degree] = from;
    product.high[degree] = to;
    product.centre[product.degree++] = middle;
    return product;
  }

  static void fields(auto& self, auto& archive) {
    archive(self.weight, self.degree);
    for (Index i = 0; i < std::clamp<Index>(self.degree, 0, most_factors); ++i) {
      archive(self.bases[i], self.low[i], self.high[i], self.centre[i]);
    }
  }
};

/// One number of the state.
struct Coordinate {
  // Its change in a step is the sum of its terms. If `gain` is a coordinate, the change grows by `gain_size`
  // times that. `slip` is the deviation of the change, as a share of it, beside the constant noise. A label's
  // outputs begin at `target`; an angle's are `radius` times its cosine and sine, plus `middle`.
  PREDSTATE_MEMBERS(bool is_angle = false; integer first_term = 0; integer end_term = 0; integer gain = -1;
                    real gain_size = 0; real slip = 0; real seed_variance = 1; integer target = 0;
                    real radius = 1; real middle[2] = {};);

  static void fields(auto& self, auto& archive) {
    archive(self.is_angle, self.first_term, self.end_term, self.gain, self.gain_size, self.slip,
            self.seed_variance, self.target, self.radius, self.middle[0], self.middle[1]);
  }
};

/// One reading, and what it says of the state.
struct Sensor {
  // The reading is `gains[0]` times the input `row`, plus `offsets[0]`. If it `is_pair`, that is the cosine
  // of the reading, and the next row gives the sine. `shift` is then added. There is none while the input
  // `flag` is set.
  //
  // It is expected to be the sum of the terms up to `noise_term`, plus the user's function for the
  // observation row `supplied`. Its noise is `variance` times the exponential of the remaining terms. Like
  // sensors share their terms. One that `wraps` reads radians. Only one that `locates` shows that the filter
  // is lost, and starts a search.
  //
  // With `dimensions` above 0 it sees a landmark at `point`. The position is `stretch` times the coordinates
  // `axes`, and the sensor sits at `mount`, ahead and to the left, in the frame of the angle `heading`. In
  // two dimensions the last of `point` is a height.
  PREDSTATE_MEMBERS(integer row = 0; integer flag = -1; bool is_pair = false; real gains[2] = {};
                    real offsets[2] = {}; real shift = 0; integer first_term = 0; integer noise_term = 0;
                    integer end_term = 0; real variance = 1; bool wraps = false; integer supplied = -1;
                    bool locates = false; integer dimensions = 0; integer axes[3] = {}; real stretch[3] = {};
                    real point[3] = {}; integer heading = -1; real mount[2] = {};);

  static void fields(auto& self, auto& archive) {
    archive(self.row, self.flag, self.is_pair, self.shift, self.first_term, self.noise_term, self.end_term,
            self.variance, self.wraps, self.locates, self.dimensions, self.heading);
    for (Index i = 0; i < 2; ++i) {
      archive(self.gains[i], self.offsets[i], self.mount[i]);
    }
    for (Index i = 0; i < 3; ++i) {
      archive(self.axes[i], self.stretch[i], self.point[i]);
    }
  }
};

/// An input that is nearly always there, whose recent values are bases. A forecast expects it to read what
/// its `sensor` predicts or, without one, to fade by `persistence` a step.
struct Control {
  PREDSTATE_MEMBERS(integer row = 0; integer sensor = -1; real persistence = 0;);

  static void fields(auto& self, auto& archive) { archive(self.row, self.sensor, self.persistence); }
};

/// The sizes and thresholds of a filter.
struct KalmanShape {
  // The bases of a landmark begin at `sight`, and those of the state at `lifted`. A reading whose squared
  // surprise exceeds `gate` counts for less, and the filter is lost once `lost_share` of them surprise it. An
  // update is repeated while it moves the state by more than `settled`. If `interval` is a base, the motion's
  // noise grows by `per_interval` times it. A filter that `has_start` is given the first label.
  PREDSTATE_MEMBERS(integer size = 0; integer labels = 0; integer sight = 0; integer lifted = 0;
                    integer bases = 0; integer sensors = 0; integer hypotheses = 1; integer seeds = 0;
                    real gate = 9; real lost_share = 0.5; real settled = 0.03; integer interval = -1;
                    real per_interval = 0; bool has_start = false;);
};

}  // namespace kernels

namespace kalman {

using kernels::Control, kernels::Coordinate, kernels::Monomial, kernels::Sensor;

/// The bases that describe a landmark, counted from `KalmanShape::sight`. `ahead` and `left` are the cosine
/// and sine of its direction, and `depth` and `side` are those times the distance.
struct Sight {
  enum : Index { distance, nearness, log_distance, direction, ahead, left, depth, side, count };
};

/// The user's own models, in the filter's units.
class Supplied {
 public:
  virtual ~Supplied() = default;

  /// Adds to the labels' change, and to the rows of its Jacobian, which have `size` entries.
  virtual void add_motion(const double* state, const double* history, Index size, double* change,
                          double* jacobian) const = 0;
  /// Returns the expected reading, and adds to its slopes.
  virtual double add_reading(const Sensor& sensor, const double* state, double* slopes) const = 0;
};

/// Every `KalmanShape` is one of these, so kernels can reach the user's models through it.
struct Shape : kernels::KalmanShape {
  std::shared_ptr<const Supplied> supplied{};

  void set_sizes(Index coordinates, Index history) {
    size = coordinates;
    sight = history;
    lifted = sight + Sight::count;
    bases = lifted + 2 * size;
  }

  [[nodiscard]] Index base_of(Index coordinate) const { return lifted + 2 * coordinate; }
  /// A probe is the work space of one evaluation: the bases, the slopes along them, and the slopes along a
  /// landmark's offset from its sensor.
  [[nodiscard]] Index probe_size() const { return 2 * bases + 3; }
  /// A mean, and a covariance after it.
  [[nodiscard]] Index moments_size() const { return size + size * size; }

  static void fields(auto& self, auto& archive) {
    archive(self.size, self.labels, self.sight, self.lifted, self.bases, self.sensors, self.hypotheses,
            self.seeds, self.gate, self.lost_share, self.settled, self.interval, self.per_interval,
            self.has_start);
  }
};

}  // namespace kalman

namespace kernels {

// Two kernels whose C does nothing, since a filter with the user's own functions cannot be recorded.

struct SuppliedMotionCode {
  static constexpr KernelSource source{
      {"void", "add_supplied_motion",
       "(const KalmanShape* shape, const number* state, const number* probe, number* change, number* "
       "slopes)"},
      "{ (void)shape; (void)state; (void)probe; (void)change; (void)slopes; }",
      {}};

  static void run(const KalmanShape* shape, const double* state, const double* probe, double* change,
                  double* slopes) {
    if (const auto& supplied = static_cast<const kalman::Shape*>(shape)->supplied) {
      supplied->add_motion(state, probe, shape->size, change, slopes);
    }
  }
};
inline constexpr Kernel<SuppliedMotionCode> add_supplied_motion{};

struct SuppliedReadingCode {
  static constexpr KernelSource source{
      {"real", "add_supplied_reading",
       "(const KalmanShape* shape, const Sensor* sensor, const number* state, number* slopes)"},
      "{ (void)shape; (void)sensor; (void)state; (void)slopes; return 0; }",
      {}};

  static double run(const KalmanShape* shape, const Sensor* sensor, const double* state, double* slopes) {
    return sensor->supplied < 0
               ? 0
               : static_cast<const kalman::Shape*>(shape)->supplied->add_reading(*sensor, state, slopes);
  }
};
inline constexpr Kernel<SuppliedReadingCode> add_supplied_reading{};

}  // namespace kernels

}  // namespace predstate::detail
