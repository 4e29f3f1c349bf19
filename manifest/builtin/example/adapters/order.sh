#!/bin/sh
# What the three Tools share. A Tool starts in the open project, so its files need no path.
set -eu
export LC_ALL=C

fail() {
	printf '%s\n' "$1" >&2
	exit 1
}

# "order items" prints each line's amount, "order total" their sum, and "order check" judges total.txt.
order() {
	[ -f input.csv ] || fail "there is no input.csv in $PWD; it needs the columns item,quantity,price"
	[ "$(wc -c <input.csv)" -le 1048576 ] || fail "input.csv is larger than the limit of 1 MiB"
	awk -v job="$1" -f "${0%/*}/order.awk" input.csv
}
