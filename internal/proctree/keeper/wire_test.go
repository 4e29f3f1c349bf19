package keeper

import (
	"bytes"
	"testing"
)

func FuzzOrder(f *testing.F) {
	whole := Order{Path: "/bin/sh", Argv: []string{"sh", ""}, Env: []string{"A=\n"}, Extra: 2}.Encode()[wordSize:]
	if _, ok := DecodeOrder(whole); !ok {
		f.Fatal("an order does not decode")
	}
	f.Add(whole)
	f.Add(whole[:len(whole)-1])
	f.Add([]byte("\x00\x00\x00\x00\xff\xff\xff\x7f"))
	f.Fuzz(func(t *testing.T, body []byte) {
		if o, ok := DecodeOrder(body); ok && !bytes.Equal(o.Encode()[wordSize:], body) {
			t.Errorf("%q became %+v", body, o)
		}
	})
}
