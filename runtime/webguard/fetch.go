// Package webguard fetches pages for a model, which may be talked into asking
// for anything. It connects only to public addresses, judged as they are
// dialled and on every redirect, and it caps size and time. A refusal has the
// code fault.Refused, and no error holds the password of a URL or a proxy.
package webguard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/rulith-dev/rulith/internal/fault"
)

// The limits of one fetch.
const (
	DefaultMaxBytes = 1 << 20
	DefaultTimeout  = 30 * time.Second
	maxRedirects    = 10
	maxURL          = 8 << 10
)

// Fetcher fetches pages. Its zero value reaches any public host, with no proxy.
type Fetcher struct {
	AllowHosts []string            // "example.com" or "*.example.com"; empty admits every public host
	Getenv     func(string) string // for the proxy settings
	MaxBytes   int64               // of the body, after decompression
	Timeout    time.Duration       // for all hops together
}

// Page is the last answer of a fetch, whatever its status.
type Page struct {
	URL         string `json:"url"` // after redirects, with no user or password
	Status      int    `json:"status"`
	ContentType string `json:"contentType"`
	Text        string `json:"text"` // UTF-8; binary content is only named
	Truncated   bool   `json:"truncated"`
}

// Fetch gets address and follows its redirects.
func (f Fetcher) Fetch(ctx context.Context, address string) (Page, error) {
	timeout := cmp.Or(f.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	u := &url.URL{}
	for range maxRedirects + 1 {
		var err error
		// The parser's own error would quote a password.
		if u, err = u.Parse(strings.TrimSpace(address)); err != nil || len(address) > maxURL {
			return Page{}, fault.New(fault.Usage, "the URL, or one that it redirects to, is malformed or longer than %d bytes", maxURL).
				Hint("write it as https://host/path")
		}
		var page Page
		page, address, err = f.hop(ctx, u)
		if refusal, ok := errors.AsType[*fault.Error](err); ok {
			return Page{}, refusal
		}
		switch {
		case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
			return Page{}, fault.New(fault.Failed, "%s did not finish answering within %s", u.Hostname(), timeout)
		case err != nil:
			return Page{}, fault.New(fault.Failed, "cannot fetch from %s: %w", u.Hostname(), err)
		case address == "":
			return page, nil
		}
	}
	return Page{}, fault.New(fault.Failed, "gave up at %s after %d redirects", u.Hostname(), maxRedirects)
}

// hop makes one request, and gives either the page or where to go next.
func (f Fetcher) hop(ctx context.Context, u *url.URL) (page Page, next string, err error) {
	transport, err := f.route(ctx, u)
	if err != nil {
		return Page{}, "", err
	}
	defer transport.CloseIdleConnections() // also ends a dial that is still under way
	bare := *u
	bare.User = nil
	request := (&http.Request{Method: http.MethodGet, URL: &bare, Header: http.Header{"User-Agent": {"rulith"}}}).WithContext(ctx)
	if u.User != nil {
		password, _ := u.User.Password()
		request.SetBasicAuth(u.User.Username(), password)
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return Page{}, "", err
	}
	defer response.Body.Close()
	if next = response.Header.Get("Location"); next != "" && slices.Contains([]int{301, 302, 303, 307, 308}, response.StatusCode) {
		return Page{}, next, nil
	}
	limit := cmp.Or(f.MaxBytes, DefaultMaxBytes)
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return Page{}, "", err
	}
	page = Page{URL: bare.String(), Status: response.StatusCode, ContentType: response.Header.Get("Content-Type")}
	if page.Truncated = int64(len(body)) > limit; page.Truncated {
		body = body[:limit]
	}
	page.Text = text(body, page.ContentType)
	return page, "", nil
}

func text(body []byte, contentType string) string {
	encoding, _, certain := charset.DetermineEncoding(body, contentType)
	decoded := body
	// The guess sees only the first kilobyte, and the cap may have split the last character.
	if certain || len(body)-len(bytes.ToValidUTF8(body, nil)) >= utf8.UTFMax || !utf8.Valid(body) && len(body) < 1024 {
		if converted, err := encoding.NewDecoder().Bytes(body); err == nil {
			decoded = converted
		}
	}
	if bytes.IndexByte(decoded, 0) >= 0 {
		return fmt.Sprintf("[binary content, not shown: %s]", http.DetectContentType(body))
	}
	return strings.ToValidUTF8(strings.TrimPrefix(string(decoded), "\ufeff"), "\ufffd")
}
