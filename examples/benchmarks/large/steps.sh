#!/usr/bin/env bash
# Time, memory and test error on up to 50 million steps, on one thread. Needs GNU time, and 6 GB in TMPDIR.
set -euo pipefail
source "$(dirname "$0")/common.sh"

simulate tracker 100 500 1000
logs=(logs/*.csv)
echo "method  steps     CPU s  peak MB  test error"
for run in auto:1 auto:100 linear:10 linear:100; do
  method=${run%:*} files=${run#*:}
  quietly /usr/bin/time -f '%U %S %M' -o used \
    "$predstate" fit "${logs[@]:0:files}" --label x,y --method "$method" --threads 1 -o model
  printf '%-6s  %8d  %s  %s\n' "$method" $((files * 500000)) \
    "$(awk '{ printf "%5.1f  %7.0f", $1 + $2, $3 / 1000 }' used)" "$(test_error model)"
done
