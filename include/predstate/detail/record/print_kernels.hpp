#pragma once

#include <set>
#include <string>
#include <utility>

#include "predstate/detail/record/program.hpp"

namespace predstate::detail {

/// Prints the types and the kernels that a program uses, each once and before its first use. Every name
/// begins with the prefix, so that several programs can share a file.
class KernelPrinter {
 public:
  KernelPrinter(std::string prefix, const std::string& real_type) : prefix_(std::move(prefix)) {
    for (const auto& [word, type] : {std::pair{"wide", "double"},
                                     {"real", real_type.c_str()},
                                     {"narrow", "float"},
                                     {"integer", "int32_t"}}) {
      types_ += concatenate("typedef ", type, ' ', own_name(word), ";\n");
    }
    names_["block_size"] = "1";
  }

  [[nodiscard]] std::string text() const { return types_ + macros_ + functions_; }

  /// In C.
  [[nodiscard]] std::string type_name(const std::string& type) const { return renamed(type, names_); }

  void add_struct(const std::string& type, const char* members_text) {
    if (names_.contains(type)) {
      return;
    }
    types_ += "\ntypedef struct {\n";
    for (const Declaration& member : declarations_in(members_text)) {
      types_ += concatenate("  ", type_name(member.type), ' ', member.name,
                            member.length > 0 ? concatenate('[', member.length, ']') : "", ";\n");
    }
    types_ += "} " + own_name(type) + ";\n";
  }

  /// Returns its name in C, which tells the number types that it was made for.
  std::string add_kernel(const KernelSource& kernel, const std::string& number, const std::string& other) {
    const bool has_number = has_word(kernel.parameters, "number") || has_word(kernel.parameters, "block");
    const bool has_other = has_word(kernel.parameters, "other");
    std::string name =
        prefix_ + '_' + kernel.name + (has_other ? '_' + other : "") + (has_number ? '_' + number : "");
    if (!printed_.insert(name).second) {
      return name;
    }
    const std::string own_number = has_number ? number : "narrow";
    const std::string own_other = has_other ? other : own_number;
    add_macros(kernel.body);
    Renaming names = names_;
    names["number"] = names["block"] = type_name(own_number);
    names["other"] = type_name(own_other);
    for (const KernelSource* callee : kernel.callees) {
      names[callee->name] = add_kernel(*callee, own_number, own_other);
    }
    std::string parameters;
    for (const Declaration& parameter : declarations_in(kernel.parameters)) {
      parameters += concatenate(parameters.empty() ? "" : ", ", parameter.is_const ? "const " : "",
                                parameter.type, parameter.is_pointer ? "* " : " ", parameter.name);
    }
    functions_ += concatenate("\nstatic inline ", renamed(kernel.result, names), ' ', name, '(',
                              renamed(parameters, names), ") ", laid_out(renamed(kernel.body, names)), '\n');
    return name;
  }

 private:
  const std::string& own_name(const std::string& word) { return names_[word] = prefix_ + '_' + word; }

  /// What block.hpp, kernel.hpp and layers.hpp give kernels, for blocks of one number.
  void add_macros(const char* body) {
    for (const auto& [word, definition] : {std::pair{"load", "(from) (*(from))"},
                                           {"store", "(to, value) (*(to) = (value))"},
                                           {"sum_of_lanes", "(value) (value)"},
                                           {"least_of_lanes", "(value) (value)"},
                                           {"logistic", "(x) (1 / (1 + exp(-(x))))"},
                                           {"smaller", "(a, b) ((b) < (a) ? (b) : (a))"},
                                           {"larger", "(a, b) ((a) < (b) ? (b) : (a))"}}) {
      if (!names_.contains(word) && has_word(body, word)) {
        macros_ += concatenate(macros_.empty() ? "\n" : "", "#define ", own_name(word), definition, '\n');
      }
    }
  }

  std::string prefix_;
  Renaming names_;
  std::set<std::string> printed_;
  std::string types_;
  std::string macros_;
  std::string functions_;
};

}  // namespace predstate::detail
