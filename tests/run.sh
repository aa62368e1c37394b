#!/usr/bin/env bash
# Builds the tests into build/ and runs them. Arguments go to CMake, such as -DPREDSTATE_WERROR=ON.
set -euo pipefail
cd "$(dirname "$0")/.."

source .ci/dependencies.sh
install_dependencies build test

jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}
choose_generator
cmake -S . -B build -DPREDSTATE_EXAMPLES=ON -DPREDSTATE_TESTS=ON "$@"
cmake --build build --parallel "$jobs" --target test_programs
ctest --test-dir build --parallel "$jobs" --output-on-failure --no-tests=error
