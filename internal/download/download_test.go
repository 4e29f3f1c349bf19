package download

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
)

var content = []byte(strings.Repeat("0123456789", 10_000))

func whole(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("ETag", `"1"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

// partly promises everything and sends a third.
func partly(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("ETag", `"1"`)
	w.Header().Set("Content-Length", fmt.Sprint(len(content)))
	_, _ = w.Write(content[:len(content)/3])
	_ = http.NewResponseController(w).Flush()
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// fetch downloads from a server that answers each request with the next handler, and then with the last.
func fetch(t *testing.T, change func(*Request), answers ...http.HandlerFunc) (got []byte, requests int, err error) {
	var count atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answers[min(int(count.Add(1)), len(answers))-1](w, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	file, err := os.Create(filepath.Join(t.TempDir(), "f"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	r := Request{
		URL: strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/r.tar.gz?token=hunter2", MaxBytes: 1 << 20,
		stall: 2 * time.Second, pause: time.Millisecond, tls: server.Client().Transport.(*http.Transport).TLSClientConfig,
	}
	if change != nil {
		change(&r)
	}
	err = r.To(t.Context(), file)
	got, _ = os.ReadFile(file.Name())
	return got, int(count.Load()), err
}

func TestBadConnectionsStillGiveTheFile(t *testing.T) {
	resumed := func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != fmt.Sprintf("bytes=%d-", len(content)/3) {
			w.WriteHeader(http.StatusTeapot)
			return
		}
		whole(w, r)
	}
	for name, answers := range map[string][]http.HandlerFunc{
		"cut":           {partly, resumed},
		"stalled":       {func(w http.ResponseWriter, r *http.Request) { partly(w, r); <-r.Context().Done() }, resumed},
		"busy":          {status(503), status(429), whole},
		"ignores range": {partly, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }},
		"wrong range": {partly, func(w http.ResponseWriter, r *http.Request) {
			r.Header.Set("Range", "bytes=5-")
			whole(w, r)
		}, whole},
		"replaced meanwhile": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("ETag", `"0"`)
			w.Header().Set("Content-Length", fmt.Sprint(len(content)))
			_, _ = io.WriteString(w, "an older release")
		}, whole},
		"redirected": {http.RedirectHandler("/elsewhere", http.StatusFound).ServeHTTP, whole},
	} {
		if got, _, err := fetch(t, nil, answers...); err != nil || !bytes.Equal(got, content) {
			t.Errorf("%s: %d bytes, %v", name, len(got), err)
		}
	}
}

func TestRefusals(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(whole))
	defer plain.Close()
	endless := func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			_, _ = w.Write(content)
		}
	}
	for _, c := range []struct {
		want     string
		requests int
		answer   http.HandlerFunc
		change   func(*Request)
	}{
		{"not https", 1, http.RedirectHandler(plain.URL, http.StatusFound).ServeHTTP, nil},
		{"not an https address", 0, whole, func(r *Request) { r.URL = plain.URL }},
		{"more than 10 times", 10, http.RedirectHandler("/again", http.StatusFound).ServeHTTP, nil},
		{"404", 1, status(404), nil},
		{"after 5 attempts", 5, status(500), nil},
		{"connection was cut", 5, partly, nil},
		{"limit of 1 MiB", 1, endless, nil},
		{"limit of 1 MiB", 1, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "2000000") }, nil},
		{"no room", 1, whole, func(r *Request) { r.Room = func(int64) error { return fault.New(fault.Failed, "no room") } }},
		{"certificate", 0, whole, func(r *Request) { r.tls = nil }},
	} {
		got, requests, err := fetch(t, c.change, c.answer)
		if err == nil || requests != c.requests || len(got) > 1<<20 {
			t.Errorf("%s: %d requests, %d bytes, %v", c.want, requests, len(got), err)
		} else if text := fault.From(err).Text(); !strings.Contains(text, c.want) || strings.Contains(text, "hunter2") {
			t.Errorf("want %q in %s", c.want, text)
		}
	}
}
