#!/usr/bin/env bash
# Builds everything into build/ and runs the tests. Arguments go to CMake, such as -DPREDSTATE_WERROR=ON.
set -euo pipefail
cd "$(dirname "$0")/.."

source .ci/dependencies.sh
install_dependencies build test

jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}
cmake -S . -B build -DPREDSTATE_EXAMPLES=ON -DPREDSTATE_TESTS=ON "$@"
cmake --build build --parallel "$jobs"
ctest --test-dir build --parallel "$jobs" --output-on-failure --no-tests=error
