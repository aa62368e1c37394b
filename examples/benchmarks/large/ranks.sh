#!/usr/bin/env bash
# Time and test error of one fit on several numbers of ranks, one thread each, on this machine. Needs GNU time.
#     RANKS="1 2 4" SYSTEM=cartpole SEQUENCES=50 ranks.sh --label position,angle --method gated
set -euo pipefail
source "$(dirname "$0")/common.sh"
(($#)) || set -- --label x,y --method linear
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

simulate "${SYSTEM:-tracker}" 8 "${SEQUENCES:-1000}" "${STEPS:-1000}"
echo "ranks  wall s  slowest rank's CPU s  test error"
for ranks in ${RANKS:-1 2}; do
  launcher=(mpirun -n "$ranks" --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader
    --mca mpi_yield_when_idle 1)
  ((ranks > 1)) || launcher=()
  rm -f cpu
  quietly /usr/bin/time -f %e -o wall "${launcher[@]}" /usr/bin/time -f '%U %S' -a -o cpu \
    "$predstate" fit logs/*.csv "$@" --threads 1 -o model
  printf '%5d  %6s  %20s  %s\n' "$ranks" "$(<wall)" "$(awk '{ print $1 + $2 }' cpu | sort -g | tail -1)" "$(test_error model)"
done
