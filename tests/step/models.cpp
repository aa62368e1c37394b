#include "models/expected.hpp"
#include "predstate/automatic/model.hpp"
#include "predstate/core/random.hpp"
#include "printed.hpp"

namespace {

/// From raw readings to estimates with their uncertainty, against the batch estimate.
PrintedCase stream_case(const std::string& name, const ps::AnyModel& model, const Matrix& observations) {
  const Matrix start = Matrix::Ones(model.needs_start() ? model.label_rows() : 0, 1);
  const ps::Estimates batch =
      model.estimate(observations, {.pass = ps::Pass::causal, .uncertainty = true, .starts = start});
  auto live = ps::detail::begin_live(
      std::make_shared<const ps::detail::ModelParts<ps::detail::Ladder>>(model.parts()),
      {.uncertainty = true, .start = start});
  Matrix reading(observations.rows(), 1);
  std::vector<ps::detail::Port> ports{port("readings", reading)};
  Matrix expected(0, observations.cols());
  for (const auto& [title, part] : {std::pair{"values", &ps::Estimates::values},
                                    {"deviation", &ps::Estimates::deviation},
                                    {"low", &ps::Estimates::low},
                                    {"high", &ps::Estimates::high},
                                    {"probabilities", &ps::Estimates::probabilities}}) {
    if ((batch.*part).size() > 0) {
      ports.push_back(port(title, live.latest.*part));
      expected = ps::detail::stacked(expected, batch.*part);
    }
  }
  Index t = 0;
  const auto step = [&] {
    reading.col(0) = observations.col(t++);
    ps::detail::push_step(live, reading.col(0));
  };
  return {name, ps::detail::record_step(live.scratch, ports, step), observations, expected};
}

}  // namespace

TEST_CASE("every committed model's estimator, and its whole stream, give the same in C") {
  std::vector<PrintedCase> cases;
  ps::Random random(1);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(MODELS_FOLDER)) {
    if (entry.path().extension() != ".model") {
      continue;
    }
    const std::string name =
        entry.path().parent_path().filename().string() + '_' + entry.path().stem().string();
    INFO(name);
    const auto model = ps::load<ps::AnyModel>(entry.path());
    cases.push_back(filter_case(name, model.parts().core, random.normal(model.parts().input_rows(), 50)));

    // Random sightings contradict each other, so the filter is lost, and rounding steers where it settles.
    if (name == "version2_kalman") {
      cases.back().real_types = {"double"};
    }

    // The recorded readings have a short gap. A blind stretch and a wild reading join it.
    std::ifstream recorded(std::filesystem::path(entry.path()).replace_extension(".txt"));
    Matrix observations = read_matrix(recorded).replicate(1, 4);
    if (const Index clock = model.schema().clock; clock >= 0) {
      // Uneven intervals, at a size that single precision would lose.
      for (Index t = 0; t < observations.cols(); ++t) {
        observations(clock, t) = 1.7e9 + static_cast<double>(2 * t + t % 2);
      }
    }
    observations.middleCols(20, 5).setConstant(missing);
    observations(0, 33) = 1e6;
    cases.push_back(stream_case(name + "_stream", model, observations));
    // This model's linear filter has large weights that cancel. Rounding them to floats, with all arithmetic
    // in doubles, already moves its estimates by more than the tolerance.
    if (name == "version1_correcting") {
      cases.back().real_types = cases.end()[-2].real_types = {"double"};
    }
  }
  REQUIRE(cases.size() >= 12);
  check_printed("models", cases);
}
