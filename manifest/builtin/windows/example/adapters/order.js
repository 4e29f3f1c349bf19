// What the three Tools share, for the script host that comes with Windows. A Tool
// starts in the open project, so its files need no path. Sums are in whole cents:
// numbers are exact for integers below 2^53, and larger sums are refused.

var files = new ActiveXObject("Scripting.FileSystemObject");

function fail(why) { throw new Error(why); }

function trim(text) { return text.replace(/^\s+|\s+$/g, ""); }

function unquote(text) { return trim(text).replace(/^"(.*)"$/, "$1"); }

function isAmount(text) { return /^[0-9]+(\.[0-9][0-9]?)?$/.test(text) && text.length <= 20; }

function cents(amount) {
	var parts = amount.split(".");
	return parseInt(parts[0] + ((parts[1] || "") + "00").substr(0, 2), 10);
}

function decimal(n) {
	var digits = String(n);
	while (digits.length < 3) digits = "0" + digits;
	return digits.slice(0, -2) + "." + digits.slice(-2);
}

// The host knows only the system's code page, so a BOM is dropped and all else but ASCII is shown as "?".
function read(name, missing) {
	if (!files.FileExists(name)) fail(missing);
	var size = files.GetFile(name).Size;
	if (size > 1048576) fail(name + " is larger than the limit of 1 MiB");
	if (size == 0) return "";
	var stream = files.OpenTextFile(name), text = stream.ReadAll();
	stream.Close();
	if (text.indexOf("\x00") >= 0) fail(name + " is UTF-16; save it as UTF-8");
	return text.replace(/^[^\x00-\x7f]+/, "").replace(/[^\x00-\x7f]+/g, "?");
}

function order() {
	var lines = read("input.csv", "there is no input.csv in " + files.GetAbsolutePathName(".") + "; it needs the columns item,quantity,price").split("\n");
	var items = [], sum = 0, headed = false;
	for (var i = 0; i < lines.length; i++) {
		if (trim(lines[i]) == "") continue;
		var where = "input.csv, line " + (i + 1) + ": ", fields = lines[i].split(",");
		if (fields.length < 3) fail(where + "expected item,quantity,price");
		// The numbers are the last two fields, so an item's name may hold commas.
		var price = unquote(fields.pop()), quantity = unquote(fields.pop()), item = trim(fields.join(","));
		if (!headed) {
			if ((quantity + "," + price).toLowerCase() != "quantity,price") fail(where + "expected the heading item,quantity,price");
			headed = true;
			continue;
		}
		if (fields.length > 1 && unquote(item) == item) fail(where + "too many commas; quote the item, and write prices like 4.10");
		if (!/^[0-9]{1,15}$/.test(quantity)) fail(where + "the quantity must be a whole number of up to 15 digits");
		if (!isAmount(price)) fail(where + "the price must be like 4.10, with at most two decimals");
		var amount = parseInt(quantity, 10) * cents(price);
		sum += amount;
		if (sum >= 1e15 || cents(price) >= 1e15) fail(where + "amounts from 10000000000000.00 up are past the limit");
		items.push(unquote(item) + ": " + quantity + " x " + decimal(cents(price)) + " = " + decimal(amount));
	}
	if (!headed) fail("input.csv is empty; expected the heading item,quantity,price");
	return { items: items, sum: sum };
}

var jobs = {
	nothing: function () { return ""; },

	items: function () { return order().items.join("\r\n"); },

	total: function () {
		var total = decimal(order().sum), stream = files.CreateTextFile("total.txt", true);
		stream.WriteLine(total);
		stream.Close();
		return "wrote " + total + " to total.txt";
	},

	check: function () {
		var stated = trim(read("total.txt", "there is no total.txt yet; call example.total@1 first")), sum = order().sum;
		if (!isAmount(stated)) fail("total.txt must hold one amount, like 4.10; call example.total@1 to write it");
		if (cents(stated) != sum) fail("wrong total: total.txt says " + stated + ", and input.csv adds up to " + decimal(sum));
		return "verified: " + decimal(sum) + " is the total of input.csv";
	}
};

// The host exits with 0 after an error that nothing catches.
var code = 0;
try {
	WScript.Echo(jobs[WScript.Arguments.Item(0)]());
} catch (error) {
	WScript.Echo(error.message);
	code = 1;
}
WScript.Quit(code);
