package manifest

import (
	"bytes"
	"encoding/json"
	"iter"
)

// members yields each key of a JSON object with its undecoded value. The object
// must have passed json.Valid.
//
// json.Unmarshal would hide a repeated key and match keys without regard to
// case, so that two readers could see different lists under one signature.
func members(object []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for rest := skipSeparators(object[1:]); rest[0] != '}'; {
			var key, value []byte
			key, rest = cutValue(rest)
			value, rest = cutValue(rest)
			if name, _ := asString(key); !yield(name, value) {
				return
			}
		}
	}
}

// cutValue splits text after its first value, which is inside an object.
func cutValue(text []byte) (value, rest []byte) {
	end := 0
	for depth := 0; end == 0 || depth > 0; end++ {
		switch text[end] {
		case '"':
			end = closingQuote(text, end)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		default:
			if depth == 0 {
				end = bytes.IndexAny(text, ",} \t\r\n") - 1
				return text[:end+1], skipSeparators(text[end+1:])
			}
		}
	}
	return text[:end], skipSeparators(text[end:])
}

// closingQuote finds the end of the string that opens at text[open]: the first
// quote with an even number of backslashes before it.
func closingQuote(text []byte, open int) int {
	for at := open; ; {
		at += 1 + bytes.IndexByte(text[at+1:], '"')
		escapes := 0
		for text[at-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return at
		}
	}
}

func skipSeparators(text []byte) []byte {
	for text[0] <= ' ' || text[0] == ',' || text[0] == ':' {
		text = text[1:]
	}
	return text
}

func asString(value []byte) (s string, ok bool) {
	if value[0] != '"' {
		return "", false
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return string(value[1 : len(value)-1]), true
	}
	var unescaped string
	err := json.Unmarshal(value, &unescaped)
	return unescaped, err == nil
}
