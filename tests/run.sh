#!/usr/bin/env bash
# Builds the tests into build/ and runs them. Arguments go to CMake, such as -DPREDSTATE_WERROR=ON.
set -euo pipefail
cd "$(dirname "$0")/.."

source .ci/configure.sh
source .ci/dependencies.sh
install_dependencies build test

configure_build -DPREDSTATE_EXAMPLES=ON -DPREDSTATE_TESTS=ON "$@"
cmake --build build --parallel "$JOBS" --target test_programs
ctest --test-dir build --parallel "$JOBS" --output-on-failure --no-tests=error
