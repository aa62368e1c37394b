#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "predstate/core/error.hpp"
#include "predstate/detail/kernel.hpp"
#include "predstate/detail/record/c_text.hpp"

namespace predstate::detail {

/// A causal step as a flat list of kernel calls.
struct Program {
  enum class Role { constant, state, work, input, output };

  struct Array {
    Role role;
    /// As kernels name it.
    std::string type;
    /// For an array of structs.
    const char* members_text = nullptr;
    Index size = 0;
    /// Of a constant, or of a state before the first step: each member of each element.
    std::vector<double> values{};
    /// Of an input or an output; of any other, the parameter that it was first given as.
    std::string name{};
  };

  /// A place in an array, or a scalar. An array without elements is the scalar 0.
  struct Operand {
    Index array = -1;
    Index offset = 0;
    double scalar = 0;
  };

  struct Call {
    const KernelSource* kernel;
    /// What these two words stand for in the kernel.
    std::string number;
    std::string other;
    std::vector<Operand> operands{};
  };

  /// The inputs and outputs come first, in the order that the recorder was given them.
  std::vector<Array> arrays;
  /// The calls of the first step, of the second, and so on. The last are also those of all later steps.
  std::vector<std::vector<Call>> steps;
};

/// Appends the number at `offset` in an element, or at the next place that is aligned for it, and moves on.
template <class Number>
void read_member(const char* element, Index& offset, std::vector<double>& values) {
  offset = round_up(offset, alignof(Number));
  Number number;
  std::memcpy(&number, element + offset, sizeof number);
  values.push_back(static_cast<double>(number));
  offset += Index{sizeof number};
}

/// Each member of each element of an array, whose elements kernels call `type`.
inline std::vector<double> values_of(const KernelArgument& array, const std::string& type) {
  static const std::map<std::string, decltype(&read_member<bool>)> readers{
      {"wide", read_member<kernels::wide>},       {"real", read_member<kernels::real>},
      {"narrow", read_member<kernels::narrow>},   {"integer", read_member<kernels::integer>},
      {"int32_t", read_member<kernels::int32_t>}, {"bool", read_member<bool>}};
  std::vector<decltype(&read_member<bool>)> members;
  for (const Declaration& member :
       array.members_text != nullptr ? declarations_in(array.members_text) : std::vector{Declaration{type}}) {
    require(readers.contains(member.type), "a kernel cannot take an array that holds the type ", member.type);
    members.insert(members.end(), std::max<Index>(member.length, 1), readers.at(member.type));
  }
  std::vector<double> values;
  for (Index column = 0; column < array.columns; ++column) {
    for (Index i = 0; i < array.count; ++i) {
      Index offset = 0;
      for (const auto read : members) {
        read(static_cast<const char*>(array.data) + (column * array.stride + i) * array.element_bytes, offset,
             values);
      }
    }
  }
  return values;
}

}  // namespace predstate::detail
