#!/bin/sh
. "${0%/*}/order.sh"
total=$(order total)
# A rename, so that a check beside this call never reads half a total.
draft=$(mktemp .total.XXXXXX)
trap 'rm -f "$draft"' EXIT
printf '%s\n' "$total" >"$draft"
mv -f "$draft" total.txt
echo "wrote $total to total.txt"
