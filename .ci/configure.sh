# Sourced by the project's scripts. `configure_build [CMAKE_ARGUMENT...]` sets up build/ for $JOBS parallel jobs.
export JOBS=${JOBS:-$(getconf _NPROCESSORS_ONLN)}

configure_build() {
  local first_time=()
  if [[ ! -f build/CMakeCache.txt ]]; then
    # Ninja compiles a program's files while its libraries are still being built; Make waits for them.
    if command -v ninja >/dev/null; then first_time+=(-G Ninja); fi
    if ((JOBS <= 2)); then first_time+=(-DPREDSTATE_UNITY=ON -DPREDSTATE_JOINT_TESTS=ON); fi
  fi
  cmake -S . -B build ${first_time[@]+"${first_time[@]}"} "$@"
}
