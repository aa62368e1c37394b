#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <vector>

#include "predstate/detail/record/print_kernels.hpp"

namespace predstate::detail {

/// The shortest C literal that gives a number back.
inline std::string c_literal(double value, const std::string& type) {
  if (!std::isfinite(value)) {
    return std::isnan(value) ? "NAN" : value > 0 ? "INFINITY" : "-INFINITY";
  }
  if (type != "narrow" && type != "real" && type != "wide") {
    return std::to_string(std::llround(value));
  }
  std::array<char, 32> digits{};
  char* const first = digits.data();
  char* const last = first + digits.size();
  std::string text(first, type == "narrow" ? std::to_chars(first, last, static_cast<float>(value)).ptr
                                           : std::to_chars(first, last, value).ptr);
  return text + (text.find_first_of(".e") == std::string::npos ? ".0" : "") + (type == "narrow" ? "F" : "");
}

/// Prints a program as C99: see `print_c`.
class ProgramPrinter {
 public:
  ProgramPrinter(const Program& program, const std::string& prefix, const std::string& real_type)
      : program_(program), prefix_(prefix), kernels_(prefix, real_type) {}

  std::string print() && {
    for (const Program::Array& array : program_.arrays) {
      if (array.members_text != nullptr) {
        kernels_.add_struct(array.type, array.members_text);
      }
    }
    for (Index i = 0; i < std::ssize(program_.arrays); ++i) {
      declare(i);
    }
    const std::string body = steps();
    return concatenate("#include <math.h>\n#include <stdbool.h>\n#include <stdint.h>\n\n", kernels_.text(),
                       constants_, "\ntypedef struct {\n  int32_t steps;\n", members_, "} ", prefix_,
                       "_state;\n", "\nstatic inline void ", prefix_, "_reset(", prefix_,
                       "_state* state) {\n", "  state->steps = 0;\n", resets_, "}\n",  //
                       "\nstatic inline void ", prefix_, "_step(", prefix_, "_state* state", ports_, ") {\n",
                       locals_, body, "}\n");
  }

 private:
  using Role = Program::Role;

  /// Numbered, since many parameters have one name.
  [[nodiscard]] std::string name_of(Index i) const { return concatenate(program_.arrays[i].name, '_', i); }

  [[nodiscard]] std::string address_of(Index i) const {
    switch (program_.arrays[i].role) {
      case Role::constant:
        return prefix_ + '_' + name_of(i);
      case Role::state:
        return "state->" + name_of(i);
      case Role::work:
        return concatenate("work_", i);
      default:
        return program_.arrays[i].name;
    }
  }

  void declare(Index i) {
    const Program::Array& array = program_.arrays[i];
    const std::string type = kernels_.type_name(array.type);
    if (array.role == Role::constant) {
      define_constant(array, address_of(i));
    } else if (array.role == Role::work) {
      locals_ += concatenate("  ", type, ' ', address_of(i), '[', array.size, "];\n");
    } else if (array.role == Role::state) {
      members_ += concatenate("  ", type, ' ', name_of(i), '[', array.size, "];\n");
      const bool is_zero =
          array.members_text == nullptr &&
          std::all_of(array.values.begin(), array.values.end(), [](double x) { return x == 0; });
      const std::string first_values = prefix_ + "_first_" + name_of(i);
      if (!is_zero) {
        define_constant(array, first_values);
      }
      resets_ += concatenate("  for (int32_t i = 0; i < ", array.size, "; ++i) {\n    ", address_of(i),
                             "[i] = ", is_zero ? "0" : first_values + "[i]", ";\n  }\n");
    } else {
      ports_ += concatenate(array.role == Role::input ? ", const " : ", ", type, "* ", array.name);
      // A model may ignore an input.
      locals_ += array.role == Role::input ? "  (void)" + array.name + ";\n" : "";
    }
  }

  /// The element at `next`, which moves on.
  static std::string struct_literal(const std::vector<Declaration>& members, const double*& next) {
    std::string text;
    for (const Declaration& member : members) {
      text += concatenate(text.empty() ? "{" : ", ", member.length > 0 ? "{" : "",
                          c_literal(*next++, member.type));
      for (Index i = 1; i < member.length; ++i) {
        text += ", " + c_literal(*next++, member.type);
      }
      text += member.length > 0 ? "}" : "";
    }
    return text + '}';
  }

  void define_constant(const Program::Array& array, const std::string& name) {
    constexpr std::size_t line_width = 110;
    const std::vector<Declaration> members =
        declarations_in(array.members_text != nullptr ? array.members_text : "");
    constants_ +=
        concatenate("\nstatic const ", kernels_.type_name(array.type), ' ', name, '[', array.size, "] = {");
    std::size_t column = line_width;
    const double* next = array.values.data();
    for (Index i = 0; i < array.size; ++i) {
      const std::string element =
          ' ' + (members.empty() ? c_literal(*next++, array.type) : struct_literal(members, next)) + ',';
      if (column + element.size() > line_width) {
        constants_ += "\n ";
        column = 1;
      }
      constants_ += element;
      column += element.size();
    }
    constants_ += "\n};\n";
  }

  std::string statement(const Program::Call& made) {
    const std::vector<Declaration> parameters = declarations_in(made.kernel->parameters);
    std::string text = kernels_.add_kernel(*made.kernel, made.number, made.other) + '(';
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const auto& [array, offset, scalar] = made.operands[i];
      const std::string type = renamed(parameters[i].type, {{"number", made.number}, {"other", made.other}});
      text += i > 0 ? ", " : "";
      text += array >= 0                 ? address_of(array) + (offset > 0 ? concatenate(" + ", offset) : "")
              : parameters[i].is_pointer ? "0"
                                         : c_literal(scalar, type);
    }
    return text + ");\n";
  }

  /// The calls that all steps begin with, and end with, are printed once.
  std::string steps() {
    std::vector<std::vector<std::string>> lines;
    for (const std::vector<Program::Call>& calls : program_.steps) {
      lines.emplace_back();
      for (const Program::Call& made : calls) {
        lines.back().push_back(statement(made));
      }
    }
    const auto all_share = [&](const auto& line_of) {
      return std::all_of(lines.begin(), lines.end(), [&](const auto& step) {
        return !step.empty() && line_of(step) == line_of(lines.front());
      });
    };
    std::string before;
    while (all_share([](const auto& step) { return step.front(); })) {
      before += "  " + lines.front().front();
      std::for_each(lines.begin(), lines.end(), [](auto& step) { step.erase(step.begin()); });
    }
    std::string after;
    while (all_share([](const auto& step) { return step.back(); })) {
      after.insert(0, "  " + lines.front().back());
      std::for_each(lines.begin(), lines.end(), [](auto& step) { step.pop_back(); });
    }
    return before + (lines.size() > 1 ? branches(lines) : "  (void)state;\n") + after;
  }

  /// The count of steps stops once they are all alike, so it cannot overflow.
  static std::string branches(const std::vector<std::vector<std::string>>& lines) {
    std::string text = "  ";
    for (std::size_t t = 0; t < lines.size(); ++t) {
      const bool is_last = t + 1 == lines.size();
      text += is_last ? "{\n" : concatenate("if (state->steps == ", t, ") {\n    ++state->steps;\n");
      for (const std::string& line : lines[t]) {
        text += "    " + line;
      }
      text += is_last ? "  }\n" : "  } else ";
    }
    return text;
  }

  const Program& program_;
  std::string prefix_;
  KernelPrinter kernels_;
  std::string constants_;
  std::string members_;
  std::string resets_;
  std::string ports_;
  std::string locals_;
};

/// C99 that defines `PREFIX_state`, `PREFIX_reset(&state)` and `PREFIX_step(&state, ports...)`. It has no
/// heap and no global that changes. `real_type` is "double" or "float".
inline std::string print_c(const Program& program, const std::string& prefix,
                           const std::string& real_type = "double") {
  return ProgramPrinter(program, prefix, real_type).print();
}

}  // namespace predstate::detail
