# Sourced by the scripts beside it: works in a temporary folder, with the command as $predstate.
predstate=$(realpath "${PREDSTATE:-$(dirname "$0")/../../../build/examples/predstate}")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# simulate SYSTEM FILES SEQUENCES STEPS writes logs/001.csv and on, and test.csv.
simulate() {
  mkdir -p logs
  seq -f %03g "$2" | xargs -P 2 -I{} \
    sh -c '"$0" simulate "$1" --sequences "$2" --steps "$3" --seed 1{} -o logs/{}.csv' "$predstate" "$1" "$3" "$4"
  "$predstate" simulate "$1" --sequences 100 --steps "$4" --seed 1 -o test.csv
}

# The first label's error.
test_error() { "$predstate" evaluate "$1" test.csv --json | grep -o '"error": *[^,]*' | sed -n '1s/.*: *//p'; }

# Runs a command, and shows its messages only if it fails.
quietly() { "$@" 2>messages || { cat messages >&2 && return 1; }; }
