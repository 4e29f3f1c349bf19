package control

import (
	"bytes"
	"strings"
	"testing"
)

const statusRequest = `{"protocol":"rulith-control/1","operation":"status"}`

func TestRequests(t *testing.T) {
	for text, want := range map[string]string{
		statusRequest + "\n": "",
		"":                   "one line",
		"status\n":           "not a JSON object",
		strings.Replace(statusRequest, "/1", "/2", 1):        "different versions",
		strings.Repeat(" ", maxRequestBytes) + statusRequest: "at most",
	} {
		_, err := readRequest(strings.NewReader(text))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzRequest(f *testing.F) {
	f.Add([]byte(statusRequest))
	f.Add([]byte(`{"protocol":1}` + "\n\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if request, err := readRequest(bytes.NewReader(data)); err == nil && request.Protocol != protocol {
			t.Errorf("accepted %+v", request)
		}
	})
}
