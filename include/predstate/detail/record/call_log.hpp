#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "predstate/detail/record/program.hpp"

namespace predstate::detail {

/// What a kernel was given for one parameter.
struct LoggedArgument {
  Declaration parameter;
  KernelArgument given;
  /// The scratch's buffer that holds the array, or -1.
  Index buffer = -1;
  /// Its offset in that buffer, or its address.
  std::uintptr_t first = 0;
  /// Outside the scratch, what it held before the call.
  const std::vector<double>* values = nullptr;

  [[nodiscard]] bool is_array() const { return given.count > 0; }
  [[nodiscard]] bool is_written() const { return is_array() && !parameter.is_const; }
  [[nodiscard]] std::uintptr_t end() const { return first + given.count * given.element_bytes; }
  /// How many elements it lies beyond a place.
  [[nodiscard]] Index offset_from(std::uintptr_t place) const {
    return static_cast<Index>(first - place) / given.element_bytes;
  }

  /// Whatever the arrays hold.
  bool operator==(const LoggedArgument& other) const {
    return buffer == other.buffer && first == other.first && given.count == other.given.count &&
           std::bit_cast<std::uint64_t>(given.scalar) == std::bit_cast<std::uint64_t>(other.given.scalar);
  }
};

struct LoggedCall {
  const KernelSource* kernel;
  Renaming deduced;
  std::vector<LoggedArgument> arguments;

  bool operator==(const LoggedCall& other) const = default;
};

/// The calls that go through a scratch while this lives, step by step.
class CallLog final : public Recorder {
 public:
  explicit CallLog(Scratch& scratch) : scratch_(scratch) { scratch.set_recorder(this); }
  CallLog(const CallLog&) = delete;
  CallLog& operator=(const CallLog&) = delete;
  ~CallLog() { scratch_.set_recorder(nullptr); }

  void begin_step() { steps_.emplace_back(); }
  [[nodiscard]] const std::vector<std::vector<LoggedCall>>& steps() const { return steps_; }
  [[nodiscard]] bool has_settled() const { return steps_.size() > 1 && steps_.back() == steps_.end()[-2]; }

  void note(const KernelSource& kernel, std::span<const KernelArgument> arguments) override {
    LoggedCall& logged = steps_.back().emplace_back(LoggedCall{&kernel, {}, {}});
    const std::vector<Declaration> parameters = declarations_in(kernel.parameters);
    require(parameters.size() == arguments.size(), "the kernel ", kernel.name, " has ", parameters.size(),
            " parameters, but was noted with ", arguments.size());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      LoggedArgument& argument = logged.arguments.emplace_back(LoggedArgument{parameters[i], arguments[i]});
      std::string& type = argument.parameter.type;
      if (argument.parameter.is_pointer && (type == "number" || type == "other")) {
        std::string& deduced = logged.deduced[type];
        type = deduced = arguments[i].element_bytes == sizeof(float) ? "narrow" : "real";
      }
      if (argument.is_array()) {
        locate(argument);
      }
    }
  }

 private:
  /// NaN has no order as a number.
  struct ByBits {
    bool operator()(const std::vector<double>& a, const std::vector<double>& b) const {
      return a.size() != b.size() ? a.size() < b.size()
                                  : std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) < 0;
    }
  };

  void locate(LoggedArgument& argument) {
    argument.first = reinterpret_cast<std::uintptr_t>(argument.given.data);
    for (Index i = 0; i < std::ssize(scratch_.buffers()); ++i) {
      const Vector& buffer = scratch_.buffers()[i];
      const auto base = reinterpret_cast<std::uintptr_t>(buffer.data());
      if (argument.first >= base && argument.first < base + buffer.size() * sizeof(double)) {
        argument.buffer = i;
        argument.first -= base;
        return;
      }
    }
    argument.values = &*contents_.insert(values_of(argument.given, argument.parameter.type)).first;
  }

  Scratch& scratch_;
  std::vector<std::vector<LoggedCall>> steps_;
  /// Equal contents are kept once, and so have one address.
  std::set<std::vector<double>, ByBits> contents_;
};

}  // namespace predstate::detail
