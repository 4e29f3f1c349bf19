#!/bin/sh
. "${0%/*}/order.sh"
[ -f total.txt ] || fail "there is no total.txt yet; call example.total@1 first"
order check
