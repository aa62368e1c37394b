#!/usr/bin/env bash
# Builds the command, simulates a noisy robot, learns a smoother, and compares it with the raw sensor.
set -euo pipefail
cd "$(dirname "$0")/.."

source .ci/configure.sh
source .ci/dependencies.sh
install_dependencies build

# The first configuration leaves out the tests, which need more packages.
[ -f build/CMakeCache.txt ] || configure_build -DPREDSTATE_TESTS=OFF
cmake --build build --target predstate_cli --parallel "$JOBS"

mkdir -p build/quickstart
cd build/quickstart
predstate() {
  echo "\$ predstate $*"
  ../examples/predstate "$@"
}

predstate simulate cartpole -o train.csv --seed 1
predstate simulate cartpole -o test.csv --seed 2 --sequences 20
predstate fit train.csv --label position,angle -o cartpole.model
predstate smooth cartpole.model test.csv -o smoothed.csv
predstate evaluate cartpole.model test.csv

echo
echo "RMS error of the cart's position on new runs (the files are in build/quickstart):"
paste -d, test.csv <(sed '1s/position/estimate/' smoothed.csv) | LC_ALL=C awk -F, '
  NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
  {
    raw += ($column["position_sensor"] - $column["position"]) ^ 2
    smoothed += ($column["estimate"] - $column["position"]) ^ 2
  }
  END { printf "  raw sensor  %.4f m\n  smoothed    %.4f m\n", sqrt(raw / (NR - 1)), sqrt(smoothed / (NR - 1)) }'
