#pragma once

#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace predstate {

/// What the library throws for bad data, bad settings and damaged files.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The parts, written one after another.
template <class... Parts>
std::string concatenate(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Error(concatenate(parts...));
}

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) [[unlikely]] {
    // Literals of all lengths then share one instantiation.
    fail<std::decay_t<const Parts>...>(parts...);
  }
}

}  // namespace predstate
