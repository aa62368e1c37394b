#include "support/allocations.hpp"

#include <atomic>

namespace {
std::atomic<std::ptrdiff_t> count = 0;
}

std::ptrdiff_t allocation_count() { return count; }

#ifdef COUNTS_ALLOCATIONS
// Eigen calls malloc itself, so counting operator new is not enough.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void* __real_malloc(std::size_t);
void* __real_calloc(std::size_t, std::size_t);
void* __real_realloc(void*, std::size_t);
void* __real__Znwm(std::size_t);
void* __wrap_malloc(std::size_t size) { return ++count, __real_malloc(size); }
void* __wrap_calloc(std::size_t items, std::size_t size) { return ++count, __real_calloc(items, size); }
void* __wrap_realloc(void* old, std::size_t size) { return ++count, __real_realloc(old, size); }
void* __wrap__Znwm(std::size_t size) { return ++count, __real__Znwm(size); }
}
// NOLINTEND(readability-identifier-naming)
#endif
