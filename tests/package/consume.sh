#!/usr/bin/env bash
# Builds and runs programs of consumer/, which see the library only as an installed package or as a git
# repository. Usage: consume.sh install|fetch PROGRAM[,PROGRAM...] WORK_FOLDER [CMAKE_ARGUMENT...]
set -euo pipefail
route=$1
IFS=, read -ra programs <<<"$2"
work=$3
shift 3
checkout=$(cd "$(dirname "$0")/../.." && pwd)

mkdir -p "$work"
work=$(mktemp -d "$(cd "$work" && pwd)/run.XXXXXX")
trap 'rm -rf "$work"' EXIT
cp -R "$checkout/tests/package/consumer" "$work/consumer"

if [[ $route == install ]]; then
  cmake -S "$checkout" -B "$work/library" -DPREDSTATE_EXAMPLES=OFF -DPREDSTATE_TESTS=OFF "$@"
  cmake --install "$work/library" --prefix "$work/staged" >/dev/null
  # An installed package must survive being moved.
  mv "$work/staged" "$work/prefix"
  library=-DCMAKE_PREFIX_PATH=$work/prefix
else
  git init --quiet --initial-branch=main "$work/repository"
  cp -R "$checkout"/{CMakeLists.txt,.cmake,include,examples,tests} "$work/repository"
  git -C "$work/repository" add --all
  git -C "$work/repository" -c user.name=test -c user.email=test@localhost commit --quiet --no-gpg-sign -m Test
  library=-DPREDSTATE_URL=file://$work/repository
fi

cmake -S "$work/consumer" -B "$work/build" "$library" "$@"
cmake --build "$work/build" --parallel "${JOBS:-1}" --target "${programs[@]}"
for program in "${programs[@]}"; do "$work/build/$program"; done
