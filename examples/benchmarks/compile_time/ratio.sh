#!/usr/bin/env bash
# Compares the processor time to compile with the library and with Eigen alone. Arguments replace the default
# compiler flags. Each time is the least of $RUNS runs, 3 by default.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")"
(($#)) || set -- -O2 -DNDEBUG
read -ra eigen < <(pkg-config --cflags eigen3)
compile=("${CXX:-c++}" -std=c++23 -I../../../include "${eigen[@]}" "$@")

seconds() {
  local TIMEFORMAT='%U %S' run
  for ((run = 0; run < ${RUNS:-3}; ++run)); do
    { time "${compile[@]}" "$@" 2>&3; } 3>&2 2>&1
  done | LC_ALL=C awk '{ t = $1 + $2; if (NR == 1 || t < least) least = t } END { print least }'
}
parsing() { seconds -fsyntax-only -x c++ -include "$1" /dev/null; }
compiling() { seconds -c -o /dev/null "$@"; }

# row NAME BASELINE_SECONDS COMMAND...
row() {
  local taken
  taken=$("${@:3}")
  LC_ALL=C awk -v name="$1" -v a="$2" -v b="$taken" 'BEGIN { printf "%-46s %6.1f s %6.1f\n", name, b, b / a }'
}

printf '%-46s %8s %6s\n' '' time ratio
dense=$(parsing Eigen/Dense)
row 'Parsing <Eigen/Dense>' "$dense" echo "$dense"
row 'Parsing predstate.hpp' "$dense" parsing predstate/predstate.hpp
echo
yardstick=$(compiling eigen_product.cpp)
row 'eigen_product.cpp, the yardstick' "$yardstick" echo "$yardstick"
for program in fit.cpp load_and_stream.cpp; do
  row "$program, header-only" "$yardstick" compiling "$program"
  row "$program, with predstate::compiled" "$yardstick" compiling -DPREDSTATE_COMPILED "$program"
done
