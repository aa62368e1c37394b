#pragma once

// Compiles recorded steps as C, runs them, and compares them with the library.

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "predstate/detail/record/print_c.hpp"
#include "predstate/detail/record/record_step.hpp"
#include "predstate/run/estimator.hpp"
#include "support/catch.hpp"
#include "support/matrices.hpp"

/// The first port of the program is its input. `expected` has the rows of all the others, one column a step.
struct PrintedCase {
  std::string name;
  ps::detail::Program program;
  Matrix inputs;
  Matrix expected;
  /// What `real` is to be tried as.
  std::vector<std::string> real_types{"double", "float"};
};

/// A C function that runs a program over the inputs twice, with a reset before each, and prints its outputs.
inline std::string driver_for(const PrintedCase& tested, const std::string& prefix) {
  using ps::concatenate;
  const auto& arrays = tested.program.arrays;
  std::string text =
      concatenate("static void run_", prefix, "(void) {\n", prefix, "_state state;\nstatic const ", prefix,
                  '_', arrays[0].type, " inputs[] = {");
  for (const double input : tested.inputs.reshaped()) {
    text += ps::detail::c_literal(input, "wide") + ",\n";
  }
  text += "};\n";
  std::string arguments;
  std::string printing;
  for (Index port = 1, rows = 0; rows < tested.expected.rows(); rows += arrays[port++].size) {
    const auto& array = arrays[port];
    text += concatenate(prefix, '_', array.type, ' ', array.name, '[', array.size, "];\n");
    arguments += ", " + array.name;
    printing += concatenate("for (int i = 0; i < ", array.size, R"(; ++i) printf("%.17g\n", )", array.name,
                            "[i]);\n");
  }
  return concatenate(text, "for (int pass = 0; pass < 2; ++pass) {\n", prefix, "_reset(&state);\n",
                     "for (int t = 0; t < ", tested.inputs.cols(), "; ++t) {\n", prefix,
                     "_step(&state, inputs + t * ", tested.inputs.rows(), arguments, ");\n", printing,
                     "}}}\n");
}

/// All cases share one C file. The tolerance is what an export promises, 1e-4 of the outputs' spread.
inline void check_printed(const std::string& title, const std::vector<PrintedCase>& cases) {
  const std::string stem = (std::filesystem::path(WORK_FOLDER) / title).string();
  std::ofstream source(stem + ".c");
  source << "#include <stdio.h>\n";
  std::string runs;
  for (const PrintedCase& tested : cases) {
    for (const std::string& real_type : tested.real_types) {
      const std::string prefix = tested.name + '_' + real_type;
      source << print_c(tested.program, prefix, real_type) << driver_for(tested, prefix);
      runs += "run_" + prefix + "();\n";
    }
  }
  source << "int main(void) {\n" << runs << "return 0;\n}\n";
  source.close();
  const std::string quoted = '"' + stem;
  const std::string command =
      ps::concatenate('"', C_COMPILER, "\" -std=c99 -Wall -Wextra -pedantic -Werror ", quoted, ".c\" -lm -o ",
                      quoted, ".run\" && ", quoted, ".run\" > ", quoted, ".txt\"");
  REQUIRE(std::system(command.c_str()) == 0);

  std::ifstream printed(stem + ".txt");
  for (const PrintedCase& tested : cases) {
    const double spread = rms(tested.expected.colwise() - tested.expected.rowwise().mean());
    for (const std::string& real_type : tested.real_types) {
      Matrix outputs(tested.expected.rows(), 2 * tested.expected.cols());
      for (double& output : outputs.reshaped()) {
        printed >> output;
      }
      CAPTURE(tested.name, real_type);
      REQUIRE(printed.good());
      CHECK(largest_difference(outputs, tested.expected.replicate(1, 2)) < 1e-4 * spread);
    }
  }
}

inline ps::detail::Port port(const std::string& name, const Matrix& values) {
  return {name, {values.data(), static_cast<std::size_t>(values.size())}};
}

/// Records `step(t, input, output, scratch)` on the first columns of `inputs`.
template <class Step>
ps::detail::Program recorded(const Matrix& inputs, Index output_rows, const Step& step) {
  Matrix input(inputs.rows(), 1);
  Matrix output(output_rows, 1);
  ps::Scratch scratch;
  Index t = 0;
  return ps::detail::record_step(scratch, {port("input", input), port("output", output)}, [&] {
    input.col(0) = inputs.col(t % inputs.cols());
    step(t++, input, output, scratch);
  });
}

/// One recorded step at a time, against `filter` over the whole sequence.
template <class Estimator>
PrintedCase filter_case(const std::string& name, const Estimator& estimator, const Matrix& inputs) {
  const ps::Executor serial;
  ps::Scratch own;
  Matrix expected(estimator.output_size() * estimator.leads(), inputs.cols());
  estimator.filter({ps::detail::Packing(1, inputs.cols()), own, serial}, inputs, expected);
  Vector state = Vector::Zero(estimator.forward_size());
  const auto step = [&](Index t, const Matrix& input, Matrix& output, ps::Scratch& scratch) {
    estimator.filter({ps::detail::Packing(1, 1), scratch, serial, {state.data(), t}}, input, output);
  };
  return {name, recorded(inputs, expected.rows(), step), inputs, expected};
}
