#!/usr/bin/env bash
# Compares the processor time to compile a program that loads a model and streams with that of a program
# that multiplies two Eigen matrices. Arguments replace the default compiler flags.
set -euo pipefail
cd "$(dirname "$0")"
(($#)) || set -- -O2 -DNDEBUG
read -ra eigen < <(pkg-config --cflags eigen3)

seconds() {
  local TIMEFORMAT='%U %S'
  { time "${CXX:-c++}" -std=c++20 -I../../../include "${eigen[@]}" "$@" -c -o /dev/null 2>&3; } 3>&2 2>&1 |
    awk '{ print $1 + $2 }'
}

yardstick=$(seconds "$@" eigen_product.cpp)
program=$(seconds "$@" load_and_stream.cpp)
awk -v a="$yardstick" -v b="$program" 'BEGIN { printf "eigen_product %.1f s, load_and_stream %.1f s, ratio %.1f\n", a, b, b / a }'
