#pragma once

#include <cstddef>

/// How often the program has asked for heap memory so far. Needs the CMake target `test_allocations`, which
/// defines COUNTS_ALLOCATIONS where the linker allows counting.
std::ptrdiff_t allocation_count();
