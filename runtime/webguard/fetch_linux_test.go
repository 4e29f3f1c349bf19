package webguard

import (
	"compress/gzip"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/rulith-dev/rulith/internal/testcheck"
	"github.com/rulith-dev/rulith/internal/testnet"
)

var must = testcheck.Must

// serveNames makes inner.test loopback, turn.test public only once, and all else public.
func serveNames(t *testing.T) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:53")
	must(t, err)
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", "127.0.0.1:53")
	}}
	go func() {
		for buf, inner := make([]byte, 1500), map[string]bool{"inner.test.": true}; ; {
			var m dnsmessage.Message
			n, from, err := conn.ReadFrom(buf)
			if err != nil || m.Unpack(buf[:n]) != nil {
				return
			}
			m.Response, m.Authoritative = true, true
			if q := m.Questions[0]; q.Type == dnsmessage.TypeA {
				a := [4]byte{93, 0, 0, 2}
				if inner[q.Name.String()] {
					a = [4]byte{127, 0, 0, 1}
				}
				inner["turn.test."] = inner["turn.test."] || q.Name.String() == "turn.test."
				m.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: a}}}
			}
			reply, _ := m.Pack()
			_, _ = conn.WriteTo(reply, from)
		}
	}()
}

func site(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/go":
		http.Redirect(w, r, r.URL.RawQuery, http.StatusFound)
	case "/loop":
		http.Redirect(w, r, "/loop", http.StatusFound)
	case "/stall":
		<-r.Context().Done()
	case "/large":
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		fmt.Fprint(z, strings.Repeat("a", 1000))
		_ = z.Close()
	case "/latin":
		w.Header().Set("Content-Type", "text/plain; charset=iso-8859-1")
		fmt.Fprint(w, "caf\xe9")
	case "/binary":
		fmt.Fprint(w, "\x00\x01")
	default:
		fmt.Fprint(w, "hello")
	}
}

func TestFetch(t *testing.T) {
	if !testnet.Alone(t) {
		return
	}
	serveNames(t)
	var reached atomic.Int32
	inner := func(http.ResponseWriter, *http.Request) { reached.Add(1) }
	for address, handler := range map[string]http.HandlerFunc{
		"93.0.0.2:80": site, "93.0.0.1:80": inner, "127.0.0.1:80": inner,
		"127.0.0.1:3128": func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "proxied ", r.Host) },
	} {
		l, err := net.Listen("tcp", address)
		must(t, err)
		go func() { _ = http.Serve(l, handler) }()
	}
	via := func(proxy string) Fetcher {
		return Fetcher{Getenv: func(name string) string {
			return map[string]string{"http_proxy": proxy, "NO_PROXY": "direct.test,inner.test:3128"}[name]
		}}
	}
	direct, proxied, listed := Fetcher{}, via("me:s3cret@127.0.0.1:3128"), Fetcher{AllowHosts: []string{"site.test"}}
	const refused = "is not a public address"
	for _, c := range []struct {
		fetcher   Fetcher
		url, want string
	}{
		{direct, "http://me:s3cret@site.test/go?/", "hello"},
		{direct, "http://turn.test/", "hello"},
		{direct, "http://turn.test/", refused},
		{direct, "http://me:s3cret@inner.test/", "refused: inner.test (127.0.0.1) " + refused},
		{direct, "http://93.0.0.1/", refused},
		{direct, "http://site.test/go?http://inner.test/", refused},
		{direct, "http://site.test/go?http://0x7f.1/", refused},
		{direct, "http://site.test/go?ftp://site.test/", "only http"},
		{direct, "http://site.test/loop", "after 10 redirects"},
		{direct, "http://site.test/latin", "café"},
		{direct, "http://site.test/binary", "binary content"},
		{direct, "http://me:s3cret/@site.test/", "malformed"},
		{Fetcher{MaxBytes: 3}, "http://site.test/large", "Text:aaa Truncated:true"},
		{Fetcher{Timeout: 50 * time.Millisecond}, "http://site.test/stall", "within 50ms"},
		{listed, "http://site.test/", "hello"},
		{listed, "http://site.test/go?http://other.test/", "not on the allow-list"},
		{proxied, "http://site.test/", "proxied site.test"},
		{proxied, "http://direct.test/", "hello"},
		{proxied, "http://inner.test/", refused},
		{proxied, "http://inner.test:3128/", refused},
		{via("me:s3cret@127.0.0.1:1"), "http://site.test/", "connection refused"},
		{via("http://me:s3cret/@127.0.0.1"), "http://site.test/", "HTTP_PROXY is not"},
	} {
		page, err := c.fetcher.Fetch(t.Context(), c.url)
		if got := fmt.Sprintf("%+v %v", page, err); !strings.Contains(got, c.want) || strings.Contains(got, "s3cret") {
			t.Errorf("%s: got %s, want %s and no password", c.url, got, c.want)
		}
	}
	response, err := (&http.Client{Transport: &http.Transport{}}).Get("http://inner.test/")
	must(t, err)
	defer response.Body.Close()
	if n := reached.Load(); n != 1 {
		t.Errorf("the inner listeners had %d requests, want only the unguarded one", n)
	}
}
