package limits

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/testnet"
)

// builtVariable tells the test, as it runs again in a namespace, where the programs are.
const builtVariable = "LIMITS_BUILT"

func TestWhatWebFetchReceives(t *testing.T) {
	if !testnet.Alone(t, builtVariable+"="+built) {
		return
	}
	letters := gz(t, []byte(strings.Repeat("a", 2*mib)))
	bomb, taken := slices.Concat(letters, zeros(t, 4*gib)), make(chan int64, 1)
	site := http.NewServeMux()
	size := func(r *http.Request) int { n, _ := strconv.Atoi(r.PathValue("n")); return n }
	site.HandleFunc("/body/{n}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, strings.Repeat("a", size(r))) })
	site.HandleFunc("/header/{n}", func(w http.ResponseWriter, r *http.Request) { w.Header().Set("X", strings.Repeat("a", size(r))) })
	site.HandleFunc("/hops/{n}", func(w http.ResponseWriter, r *http.Request) {
		if size(r) > 0 {
			http.Redirect(w, r, fmt.Sprint("/hops/", size(r)-1), http.StatusFound)
		}
	})
	site.HandleFunc("/bomb", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(bomb)
	})
	site.HandleFunc("/endless/body", func(w http.ResponseWriter, _ *http.Request) { taken <- pour(w) })
	site.HandleFunc("/endless/header", func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nX: ")
		taken <- pour(conn)
	})
	site.HandleFunc("/silent", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	listener, err := net.Listen("tcp", "93.0.0.2:80")
	must(t, err)
	defer listener.Close()
	go func() { _ = http.Serve(listener, site) }()

	a := newAccount(t)
	a.run("install", "--no-service").ends(0)
	a.supervise("--role", "worker")
	a.until("status --json", `"running"`, 1)
	begin := func(path string) func() outcome {
		return a.begin(t.Context(), rulith, "tool", "call", "web_fetch", `{"url":"http://93.0.0.2`+path+`"}`)
	}
	fetch := func(path ...any) outcome { return begin(fmt.Sprint(path...))() }
	silent := begin("/silent")

	const cut = "[the rest was left out]"
	if strings.Contains(fetch("/body/", mib).ends(0).output, cut) {
		t.Error("a body at the limit was cut")
	}
	for _, path := range []string{fmt.Sprint("/body/", mib+1), "/bomb", "/endless/body"} {
		if n := len(fetch(path).ends(0, cut).output); n < mib || n > mib+kib {
			t.Errorf("%s gave %d KiB", path, n/kib)
		}
	}
	body := <-taken
	fetch("/header/", 255*kib).ends(0)
	fetch("/header/", 256*kib).ends(1, "262144 bytes")
	fetch("/endless/header").ends(1, "262144 bytes")
	// The kernel's buffers take some.
	if header := <-taken; max(header, body) > 64*mib {
		t.Errorf("it took %d MiB of a header, and %d MiB of a body", header/mib, body/mib)
	}
	fetch("/hops/10").ends(0)
	fetch("/hops/11").ends(1, "after 10 redirects")
	silent().ends(1, "within 30s")
	a.noRoleDied(1)
}
