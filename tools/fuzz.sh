#!/bin/sh
# Fuzzes each target in turn, since `go test -fuzz` takes only one.
#
#   sh tools/fuzz.sh [TIME [PACKAGE...]]    TIME for each target: 30s by default
#
# FUZZFLAGS goes to `go test`. An input that fails is kept in the package's
# testdata/fuzz, where every later `go test` runs it as a seed.
set -eu

time=${1:-30s}
[ $# -gt 1 ] && shift || set -- ./...

# Assigned apart from the loop, so that a package that does not build ends the script.
listing=$(go test -list '^Fuzz' "$@") || { echo "$listing" >&2; exit 1; }
failed=
for pair in $(echo "$listing" | awk '/^Fuzz/ { t[n++] = $1 } /^ok/ { while (n) print $2 ":" t[--n] }'); do
	package=${pair%:*} target=${pair#*:}
	echo "== $package $target"
	# By default a minute may go on shrinking each input that reaches new code.
	# shellcheck disable=SC2086 # FUZZFLAGS is a list of words.
	go test -run '^$' -fuzz "^$target\$" -fuzztime "$time" -fuzzminimizetime 5x ${FUZZFLAGS:-} "$package" || failed="$failed $pair"
done
[ -z "$failed" ] || { echo "failed:$failed" >&2; exit 1; }
