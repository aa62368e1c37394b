#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <type_traits>

#include "predstate/detail/block.hpp"
#include "predstate/detail/scratch.hpp"

// The arithmetic of a causal step is written once, as kernels: functions in the common subset of C99 and C++
// that keep their own source text. A part runs them with `call`. If its `Scratch` has a recorder, the calls
// are noted too, and the list of one step's calls can be printed as C: see record/.
//
//     namespace kernels {
//     PREDSTATE_KERNEL(standardise, (const wide* raw, wide offset, real gain, integer count, real* scaled))
//     ({
//       for (integer i = 0; i < count; ++i) {
//         scaled[i] = isnan(raw[i]) ? 0 : (real)(raw[i] - offset) * gain;
//       }
//     });
//     }
//     call(kernels::standardise, scratch, readings.col(t), offset, gain, readings.rows(), inputs.col(t));
//
// In a kernel:
// - Use pointers, loops, ifs, C's casts, the functions of math.h named below, `smaller` and `larger`. Those
//   two are macros in C, so their arguments must have no side effects. Declare constants in the body or take
//   them as arguments.
// - `wide` is always double, for raw readings, offsets and decoded labels. `real` is double here, and may be
//   float on a small target. `narrow` is float. Whole numbers are `integer`, `int32_t` or `bool`. An array
//   keeps one of these names in all the kernels that it passes through.
// - `number` and `other` are deduced from the arguments, as `real` or `narrow`; `number` is otherwise
//   `narrow`. A `block` is `block_size` numbers: see block.hpp.
// - A pointer to const is only read. Any other counts as written.
//
// Around the calls:
// - Only kernels may read or write what depends on the data, copies and counters included. The choice of
//   calls and their scalar arguments may depend on the model, and on whether the step is among the first.
//   `AffineOf::apply`, `copy_columns` and `History` are recorded when they are given the scratch.
// - Give an array as an Eigen matrix, map or block, a `std::vector`, `std::array` or `std::span`, or as
//   `one(variable)`. It must cover all that the kernel touches.
// - Nothing is declared to the recorder. A `Temporary` is work space, other memory that is written is state,
//   and memory that is never written is a constant.

/// Begins the kernel `name`, in namespace `predstate::detail::kernels`. Its body follows, as `({ ... });`.
#define PREDSTATE_KERNEL(name, parameters) PREDSTATE_BEGIN_KERNEL(void, name, (), parameters, #parameters)

/// A kernel that returns a value to other kernels, or calls those in the bracketed list `callees`. A callee
/// must have its caller's `number`. Code that is never recorded may call any kernel directly, with pointers.
#define PREDSTATE_FUNCTION(result, name, callees, parameters) \
  PREDSTATE_BEGIN_KERNEL(result, name, callees, parameters, #parameters)

/// Declares all the data members of a struct in namespace `kernels`, so that kernels can take arrays of it.
/// Each is `type name;` or `type name[count];`, with an optional `= default value`.
#define PREDSTATE_MEMBERS(...) __VA_ARGS__ static constexpr const char* members_text = #__VA_ARGS__

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PREDSTATE_BEGIN_KERNEL(result, name, callees, parameters, parameters_text)      \
  struct name##_code;                                                                   \
  inline constexpr Kernel<name##_code> name{};                                          \
  struct name##_code {                                                                  \
    static constexpr auto called = sources_of callees;                                  \
    static constexpr KernelHeading heading{#result, #name, parameters_text};            \
    template <class number = narrow, class other = number, class block = Block<number>, \
              integer block_size = packet_size<number>>                                 \
    [[gnu::flatten]] static result run parameters PREDSTATE_END_KERNEL
#define PREDSTATE_END_KERNEL(...)                                                  \
  __VA_ARGS__ static constexpr KernelSource source{heading, #__VA_ARGS__, called}; \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace predstate::detail {

struct KernelHeading {
  const char* result;
  const char* name;
  const char* parameters;
};

struct KernelSource : KernelHeading {
  const char* body;
  std::span<const KernelSource* const> callees;
};

template <class Code>
struct Kernel {
  template <class... Arguments>
  EIGEN_ALWAYS_INLINE auto operator()(Arguments... arguments) const {
    return Code::run(arguments...);
  }
};

template <class... Codes>
constexpr std::array<const KernelSource*, sizeof...(Codes)> sources_of(Kernel<Codes>... /*kernels*/) {
  return {&Codes::source...};
}

namespace kernels {

using wide = double;
using real = double;
using narrow = float;
using integer = Index;
using std::int32_t;

using std::atan2, std::cos, std::exp, std::log, std::log1p, std::pow, std::sin, std::sqrt, std::tanh;
using std::copysign, std::fabs, std::floor, std::fmod, std::remainder, std::round;
using std::isfinite, std::isnan, std::isnormal;

template <class T>
concept Arithmetic = std::is_arithmetic_v<T>;

/// As `std::min` and `std::max`: a NaN in `a` is passed on.
constexpr auto smaller(Arithmetic auto a, Arithmetic auto b) { return b < a ? b : a; }
constexpr auto larger(Arithmetic auto a, Arithmetic auto b) { return a < b ? b : a; }

}  // namespace kernels

/// An array or a scalar that a kernel was given.
struct KernelArgument {
  const void* data = nullptr;
  Index count = 0;
  /// 0 for a scalar.
  Index element_bytes = 0;
  /// For an array of structs.
  const char* members_text = nullptr;
  /// A padded constant has several columns of `count` elements each.
  Index columns = 1;
  Index stride = 0;
  double scalar = 0;
};

/// Is told of each call before it runs.
class Recorder {
 public:
  virtual void note(const KernelSource& kernel, std::span<const KernelArgument> arguments) = 0;

 protected:
  ~Recorder() = default;
};

/// One variable as an array.
template <class T>
std::span<T> one(T& variable) {
  return {&variable, 1};
}

/// As `matrix.col(column)`, but far cheaper to compile.
template <class Columns>
EIGEN_ALWAYS_INLINE auto column_of(Columns&& matrix, Index column) {
  return std::span(matrix.data() + column * matrix.colStride(), static_cast<std::size_t>(matrix.rows()));
}

/// A constant matrix that is recorded without the padding between its columns. Only for `note`.
template <class Scalar>
struct Unpadded {
  const Scalar* first;
  Index rows;
  Index columns;
  Index stride;
};

/// An array as a span, and anything else as it is.
template <class T>
EIGEN_ALWAYS_INLINE auto plain_argument(T& given) {
  static_assert(!std::is_pointer_v<T>, "a recorder must know an array's length: give a span");
  if constexpr (requires { given.outerStride(); }) {
    const Index last = (given.rows() - 1) * given.rowStride() + (given.cols() - 1) * given.colStride();
    return std::span(given.data(), static_cast<std::size_t>(given.size() == 0 ? 0 : last + 1));
  } else if constexpr (requires { given.data(); }) {
    return std::span(given.data(), given.size());
  } else {
    return given;
  }
}

template <class T>
KernelArgument described(std::span<T> array) {
  KernelArgument argument{array.data(), std::ssize(array), sizeof(T)};
  if constexpr (std::is_class_v<T>) {
    argument.members_text = T::members_text;
  }
  return argument;
}
template <class Scalar>
KernelArgument described(Unpadded<Scalar> matrix) {
  return {matrix.first, matrix.rows, sizeof(Scalar), nullptr, matrix.columns, matrix.stride};
}
KernelArgument described(kernels::Arithmetic auto scalar) { return {.scalar = static_cast<double>(scalar)}; }

template <class... Plain>
[[gnu::cold, gnu::noinline]] void tell_recorder(const KernelSource& kernel, const Scratch& scratch,
                                                Plain... arguments) {
  scratch.recorder()->note(kernel, std::array{described(arguments)...});
}

/// Records a call without running it, before tuned code that computes the same.
template <class Code, class... Arguments>
EIGEN_ALWAYS_INLINE void note(Kernel<Code> /*kernel*/, const Scratch& scratch, Arguments&&... arguments) {
  if (scratch.recorder() != nullptr) [[unlikely]] {
    tell_recorder(Code::source, scratch, plain_argument(arguments)...);
  }
}

template <class T>
EIGEN_ALWAYS_INLINE auto pointer_or_scalar(T& given) {
  if constexpr (std::is_arithmetic_v<T>) {
    return given;
  } else {
    return given.data();
  }
}

/// Runs a kernel, and records the call if `scratch` has a recorder.
template <class Code, class... Arguments>
EIGEN_ALWAYS_INLINE void call(Kernel<Code> kernel, const Scratch& scratch, Arguments&&... arguments) {
  note(kernel, scratch, arguments...);
  Code::run(pointer_or_scalar(arguments)...);
}

}  // namespace predstate::detail
