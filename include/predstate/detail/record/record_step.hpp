#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "predstate/detail/record/call_log.hpp"

namespace predstate::detail {

/// An input or an output of a step: which, follows from whether a kernel writes it.
struct Port {
  std::string name;
  std::span<const double> values;
};

/// Sorts the memory that logged calls have touched into the arrays of a program.
class ProgramBuilder {
 public:
  ProgramBuilder(const CallLog& log, const std::vector<Port>& ports) : log_(log) {
    for (const Port& port : ports) {
      const auto first = reinterpret_cast<std::uintptr_t>(port.values.data());
      regions_.push_back({first, first + port.values.size_bytes(), std::ssize(program_.arrays)});
      program_.arrays.push_back({Role::input, {}, nullptr, std::ssize(port.values), {}, port.name});
    }
    find_states();
  }

  Program build() && {
    for (const std::vector<LoggedCall>& step : log_.steps()) {
      written_work_.clear();
      std::vector<Program::Call>& calls = program_.steps.emplace_back();
      for (const LoggedCall& logged : step) {
        calls.push_back(translate(logged));
      }
    }
    drop_repeated_step();
    for (Program::Array& array : program_.arrays) {
      array.type = array.type.empty() ? "wide" : array.type;
    }
    return std::move(program_);
  }

 private:
  using Role = Program::Role;

  /// Memory outside the scratch that is one array.
  struct Region {
    std::uintptr_t first;
    std::uintptr_t end;
    Index array;
  };

  Index add_array(Role role, const LoggedArgument& argument, Index size) {
    program_.arrays.push_back(
        {role, argument.parameter.type, argument.given.members_text, size, {}, argument.parameter.name});
    return std::ssize(program_.arrays) - 1;
  }

  [[nodiscard]] const Region* region_of(const LoggedArgument& argument) const {
    const auto found = std::find_if(regions_.begin(), regions_.end(), [&](const Region& region) {
      return argument.first < region.end && region.first < argument.end();
    });
    return found == regions_.end() ? nullptr : &*found;
  }

  /// A state is a run of overlapping arguments, of which one at least is written.
  void find_states() {
    std::vector<const LoggedArgument*> in_time;
    for (const std::vector<LoggedCall>& step : log_.steps()) {
      for (const LoggedCall& logged : step) {
        for (const LoggedArgument& argument : logged.arguments) {
          if (argument.values != nullptr && argument.given.columns == 1 && region_of(argument) == nullptr) {
            in_time.push_back(&argument);
          }
        }
      }
    }
    std::vector<const LoggedArgument*> in_place = in_time;
    std::stable_sort(in_place.begin(), in_place.end(), [](auto* a, auto* b) { return a->first < b->first; });
    for (auto next = in_place.begin(); next != in_place.end();) {
      const LoggedArgument& lowest = **next;
      std::uintptr_t end = lowest.end();
      bool is_written = false;
      for (; next != in_place.end() && (*next)->first < end; ++next) {
        end = std::max(end, (*next)->end());
        is_written = is_written || (*next)->is_written();
      }
      if (is_written) {
        const Index size = static_cast<Index>(end - lowest.first) / lowest.given.element_bytes;
        regions_.push_back({lowest.first, end, add_array(Role::state, lowest, size)});
      }
    }
    // Each element begins as the first kernel that touched it found it.
    std::for_each(in_time.rbegin(), in_time.rend(), [&](auto* argument) { set_first_values(*argument); });
  }

  void set_first_values(const LoggedArgument& argument) {
    if (const Region* region = region_of(argument)) {
      Program::Array& state = program_.arrays[region->array];
      require_type(state, argument);
      const Index members = std::ssize(*argument.values) / argument.given.count;
      state.values.resize(state.size * members);
      std::copy(argument.values->begin(), argument.values->end(),
                state.values.begin() + argument.offset_from(region->first) * members);
    }
  }

  static void require_type(Program::Array& array, const LoggedArgument& argument) {
    array.type = array.type.empty() ? argument.parameter.type : array.type;
    require(array.type == argument.parameter.type, "kernels take one array as '", array.type, "* ",
            array.name, "' and as '", argument.parameter.type, "* ", argument.parameter.name, "'");
  }

  Program::Call translate(const LoggedCall& logged) {
    const std::string number = logged.deduced.contains("number") ? logged.deduced.at("number") : "narrow";
    Program::Call translated{logged.kernel, number,
                             logged.deduced.contains("other") ? logged.deduced.at("other") : number};
    for (const LoggedArgument& argument : logged.arguments) {
      translated.operands.push_back(!argument.is_array()   ? Program::Operand{.scalar = argument.given.scalar}
                                    : argument.buffer >= 0 ? in_work(argument, *logged.kernel)
                                                           : in_memory(argument));
    }
    return translated;
  }

  /// A buffer of the scratch becomes one array for each type that it holds in turn.
  Program::Operand in_work(const LoggedArgument& argument, const KernelSource& kernel) {
    const auto [known, is_new] = work_.try_emplace({argument.buffer, argument.parameter.type});
    const Index array = is_new ? known->second = add_array(Role::work, argument, 0) : known->second;
    Index& size = program_.arrays[array].size;
    size = std::max(size, argument.offset_from(0) + argument.given.count);
    if (argument.is_written()) {
      written_work_.push_back({argument.first, argument.end(), array});
    }
    require(std::any_of(written_work_.begin(), written_work_.end(),
                        [&](const Region& written) {
                          return written.array == array && written.first < argument.end() &&
                                 argument.first < written.end;
                        }),
            "the kernel ", kernel.name, " reads '", argument.parameter.type, "* ", argument.parameter.name,
            "', which no kernel has written: a part of the model cannot be recorded");
    return {array, argument.offset_from(0)};
  }

  Program::Operand in_memory(const LoggedArgument& argument) {
    if (const Region* region = region_of(argument)) {
      Program::Array& array = program_.arrays[region->array];
      require_type(array, argument);
      require(argument.first >= region->first && argument.end() <= region->end, "'", argument.parameter.name,
              "' reaches beyond '", array.name, "'");
      array.role = array.role == Role::input && argument.is_written() ? Role::output : array.role;
      return {region->array, argument.offset_from(region->first)};
    }
    const auto [known, is_new] = constants_.try_emplace({argument.values, argument.parameter.type});
    if (is_new) {
      known->second = add_array(Role::constant, argument, argument.given.count * argument.given.columns);
      program_.arrays.back().values = *argument.values;
    }
    return {known->second};
  }

  /// The last two steps made the same calls on the same memory, so they must have found the same constants.
  void drop_repeated_step() {
    const std::vector<Program::Call> last = std::move(program_.steps.back());
    program_.steps.pop_back();
    for (std::size_t i = 0; i < last.size(); ++i) {
      for (std::size_t j = 0; j < last[i].operands.size(); ++j) {
        require(last[i].operands[j].array == program_.steps.back()[i].operands[j].array, "the kernel ",
                last[i].kernel->name, " reads '", log_.steps().back()[i].arguments[j].parameter.name,
                "', which changes outside kernels: a part of the model cannot be recorded");
      }
    }
  }

  const CallLog& log_;
  Program program_;
  std::vector<Region> regions_;
  std::vector<Region> written_work_;
  std::map<std::pair<Index, std::string>, Index> work_;
  std::map<std::pair<const std::vector<double>*, std::string>, Index> constants_;
};

/// Records the steps of a sequence from its start, until two in a row make the same calls. `step` runs the
/// next one through `scratch`. It should vary the inputs, which shows up code that bypasses the kernels.
inline Program record_step(Scratch& scratch, const std::vector<Port>& ports,
                           const std::function<void()>& step) {
  // A filter may have a predictor for each of its first steps, but not for this many.
  constexpr std::size_t most_steps = 1000;
  CallLog log(scratch);
  while (!log.has_settled()) {
    require(log.steps().size() < most_steps, "a step cannot be recorded: its calls keep changing");
    log.begin_step();
    step();
  }
  return ProgramBuilder(log, ports).build();
}

}  // namespace predstate::detail
