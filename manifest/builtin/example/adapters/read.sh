#!/bin/sh
. "${0%/*}/order.sh"
order items
