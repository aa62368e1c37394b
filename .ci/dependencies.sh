# Sourced by the project's scripts. `install_dependencies GROUP...` installs what is missing on Debian and
# its relatives, and names it elsewhere. The groups are build, test and lint. The compiler and CMake must be there.

# Each entry is a Debian package, then a program or a header that shows it to be present.
dependencies_of() {
  case $1 in
    build)
      echo ninja-build:ninja libeigen3-dev:eigen3/Eigen/Core libcli11-dev:CLI/CLI.hpp \
        libcsv-dev:csv.h nlohmann-json3-dev:nlohmann/json.hpp gnuplot-nox:gnuplot \
        libopenmpi-dev:mpicxx openmpi-bin:mpirun ;;
    test) echo catch2:catch2/ git:git libbenchmark-dev:benchmark/benchmark.h ;;
    lint) echo clang-format-22:clang-format-22 clang-tidy-22:clang-tidy-22 clang-22:clang++-22 \
      libclang-rt-22-dev:clang++-22 python3:python3 ;;
  esac
}

is_present() {
  if command -v dpkg-query >/dev/null; then
    [[ $(dpkg-query -W -f='${Status}' "$1" 2>/dev/null) == *" installed" ]]
    return
  fi
  command -v "$2" >/dev/null && return
  local prefix
  for prefix in "${CONDA_PREFIX:-/usr}" /usr /usr/local /opt/homebrew; do
    [[ -e $prefix/include/$2 ]] && return
  done
  return 1
}

install_dependencies() {
  local group entry absent=() as_root=()
  for group in "$@"; do
    for entry in $(dependencies_of "$group"); do
      is_present "${entry%%:*}" "${entry#*:}" || absent+=("${entry%%:*}")
    done
  done
  ((${#absent[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  if command -v apt-get >/dev/null && command -v "${as_root[0]:-apt-get}" >/dev/null; then
    echo "Installing ${absent[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${absent[@]}" >&2
  else
    echo "Not found; please install these, or your system's equivalents: ${absent[*]}" >&2
  fi
}
