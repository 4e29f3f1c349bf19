# Adds up item,quantity,price lines in whole cents. awk's numbers are exact for
# integers below 2^53, so no fraction is ever computed, and larger sums are refused.

function fail(why) {
	print why | "cat >&2"
	failed = 1
	exit 1
}

function trim(text) {
	sub(/^\357\273\277/, "", text)
	gsub(/^[ \t\r]+|[ \t\r]+$/, "", text)
	return text
}

function unquote(text) {
	text = trim(text)
	return text ~ /^".*"$/ ? substr(text, 2, length(text) - 2) : text
}

function is_amount(text) { return text ~ /^[0-9]+(\.[0-9][0-9]?)?$/ && length(text) <= 20 }

function cents(amount, part) {
	split(amount, part, /[.]/)
	return (part[1] substr(part[2] "00", 1, 2)) + 0
}

function decimal(n, digits) {
	digits = sprintf("%03.0f", n)
	return substr(digits, 1, length(digits) - 2) "." substr(digits, length(digits) - 1)
}

NR == 1 && /^(\377\376|\376\377)/ { fail("input.csv is UTF-16; save it as UTF-8") }

trim($0) == "" { next }

{
	where = "input.csv, line " NR ": "
	# The numbers are the last two fields, so an item's name may hold commas.
	n = split($0, field, ",")
	if (n < 3) fail(where "expected item,quantity,price")
	quantity = unquote(field[n - 1])
	price = unquote(field[n])
	if (!headed++) {
		if (tolower(quantity "," price) != "quantity,price") fail(where "expected the heading item,quantity,price")
		next
	}
	item = $0
	sub(/,[^,]*,[^,]*$/, "", item)
	if (n > 3 && trim(item) !~ /^".*"$/) fail(where "too many commas; quote the item, and write prices like 4.10")
	if (quantity !~ /^[0-9]+$/ || length(quantity) > 15) fail(where "the quantity must be a whole number of up to 15 digits")
	if (!is_amount(price)) fail(where "the price must be like 4.10, with at most two decimals")
	amount = quantity * cents(price)
	sum += amount
	if (sum >= 1e15 || cents(price) >= 1e15) fail(where "amounts from 10000000000000.00 up are past the limit")
	if (job == "items") print unquote(item) ": " quantity " x " decimal(cents(price)) " = " decimal(amount)
}

END {
	if (failed) exit 1
	if (!headed) fail("input.csv is empty; expected the heading item,quantity,price")
	if (job == "total") print decimal(sum)
	if (job != "check") exit
	while ((getline line <"total.txt") > 0) if (trim(line) != "") stated = stated (lines++ ? " " : "") trim(line)
	if (!is_amount(stated)) fail("total.txt must hold one amount, like 4.10; call example.total@1 to write it")
	if (cents(stated) != sum) fail("wrong total: total.txt says " stated ", and input.csv adds up to " decimal(sum))
	print "verified: " decimal(sum) " is the total of input.csv"
}
