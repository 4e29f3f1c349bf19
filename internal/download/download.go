// Package download fetches a file over https, through bad connections. It
// vouches for nothing: whatever it writes is still to be verified.
package download

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/textfile"
)

const (
	// attempts is how often in a row a download may fail without getting further.
	attempts     = 5
	maxRedirects = 10
	longestPause = 30 * time.Second
)

// Request is one download. Proxy settings come from the environment.
type Request struct {
	URL      string
	MaxBytes int64
	// Progress, if set, is told how far it is. The total is -1 while it is unknown.
	Progress func(done, total int64)
	// Room, if set, may refuse the size that the server announces.
	Room func(bytes int64) error

	// Tests shorten the waits, and trust their own server.
	stall, pause time.Duration
	tls          *tls.Config
}

// IsURL says whether a source is an address, of any scheme, and not a path.
func IsURL(source string) bool {
	scheme, _, found := strings.Cut(source, "://")
	return found && len(scheme) > 1 && !strings.ContainsAny(scheme, `/\`)
}

// Public is address without its password and query, either of which may be a secret.
func Public(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "the address"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

// transfer is a download under way.
type transfer struct {
	Request
	client      *http.Client
	file        *os.File
	done, total int64
	version     string // the server's name for these bytes; without one it cannot be resumed
}

// passing is a failure that another attempt may not meet.
type passing struct {
	error
	wait time.Duration // as the server asked
}

// To writes the download into file, which must be empty.
func (r Request) To(ctx context.Context, file *os.File) error {
	if u, err := url.Parse(r.URL); err != nil || u.Scheme != "https" || u.Host == "" {
		return fault.New(fault.Usage, "%s is not an https address", Public(r.URL)).Hint("use https://, or download the file and name that")
	}
	r.stall, r.pause = cmp.Or(r.stall, 30*time.Second), cmp.Or(r.pause, 500*time.Millisecond)
	// No compression: a range counts the bytes on the wire.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: r.tls, DisableCompression: true}
	defer transport.CloseIdleConnections()
	t := &transfer{Request: r, file: file, total: -1, client: &http.Client{Transport: transport, CheckRedirect: checkRedirect}}

	for failures, furthest := 0, int64(0); ; {
		err := t.attempt(ctx)
		if err == nil || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if failures++; t.done > furthest {
			failures, furthest = 1, t.done
		}
		again, isPassing := errors.AsType[passing](err)
		if !isPassing {
			return fmt.Errorf("cannot download %s: %w", Public(r.URL), err)
		}
		if failures == attempts {
			return fault.New(fault.Failed, "cannot download %s: %v, after %d attempts", Public(r.URL), err, attempts).
				Hint("check the connection and HTTPS_PROXY, then try again")
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(max(again.wait, r.pause<<(failures-1)), longestPause)):
		}
	}
}

func checkRedirect(next *http.Request, before []*http.Request) error {
	switch {
	case next.URL.Scheme != "https":
		return fault.New(fault.Failed, "it redirects to %s, which is not https", Public(next.URL.String())).Hint("ask the publisher for an https address")
	case len(before) >= maxRedirects:
		return fault.New(fault.Failed, "it redirects more than %d times", maxRedirects).Hint("check the address")
	}
	// It would carry the first address's query to another host.
	next.Header.Del("Referer")
	return nil
}

func (t *transfer) attempt(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(t.stall, func() { cancel(fmt.Errorf("the server sent nothing for %s", t.stall)) })
	defer silence.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.URL, nil)
	if err != nil {
		return errors.New("it is not a valid address")
	}
	if t.done > 0 && t.version != "" {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", t.done))
		request.Header.Set("If-Range", t.version)
	}
	response, err := t.client.Do(request)
	if err != nil {
		return classify(cmp.Or(context.Cause(ctx), err))
	}
	defer response.Body.Close()
	if err := t.accept(response); err != nil {
		return err
	}
	for buffer := make([]byte, 256<<10); ; {
		silence.Reset(t.stall)
		n, err := response.Body.Read(buffer)
		if err := t.write(buffer[:n]); err != nil {
			return err
		}
		switch {
		case errors.Is(err, io.EOF) && t.done >= t.total:
			return nil
		case err != nil:
			return passing{error: cmp.Or(context.Cause(ctx), errors.New("the connection was cut"))}
		}
	}
}

func classify(err error) error {
	// A url.Error quotes the whole address.
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.From(err).Hint("check the address and this computer's clock; SSL_CERT_FILE names a company's own authority")
	}
	if _, final := errors.AsType[*fault.Error](err); final {
		return err
	}
	return passing{error: err}
}

// accept settles where the response's bytes belong.
func (t *transfer) accept(response *http.Response) error {
	code := response.StatusCode
	status := fmt.Errorf("the server answered %d %s", code, http.StatusText(code))
	switch {
	case code == http.StatusOK:
		return t.restart(response)
	case code == http.StatusPartialContent, code == http.StatusRequestedRangeNotSatisfiable:
		var first, last, total int64
		_, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &total)
		changed := versionOf(response) != "" && versionOf(response) != t.version
		if err != nil || first != t.done || t.total >= 0 && total != t.total || changed || t.version == "" {
			t.version = ""
			return passing{error: errors.New("the server sent another part than was asked for")}
		}
		t.total = total
		return nil
	case code == http.StatusRequestTimeout, code == http.StatusTooManyRequests, code >= http.StatusInternalServerError:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		return passing{status, time.Duration(seconds) * time.Second}
	}
	return fault.From(status).Hint("check the address")
}

func (t *transfer) restart(response *http.Response) error {
	t.done, t.total, t.version = 0, response.ContentLength, versionOf(response)
	if t.total > t.MaxBytes {
		return t.tooLarge()
	}
	if err := t.file.Truncate(0); err != nil || t.Room == nil || t.total < 0 {
		return err
	}
	return t.Room(t.total)
}

// If-Range takes only a strong entity tag, or a date.
func versionOf(response *http.Response) string {
	if tag := response.Header.Get("ETag"); tag != "" && !strings.HasPrefix(tag, "W/") {
		return tag
	}
	return response.Header.Get("Last-Modified")
}

func (t *transfer) write(data []byte) error {
	if t.done+int64(len(data)) > t.MaxBytes {
		return t.tooLarge()
	}
	n, err := t.file.WriteAt(data, t.done)
	if t.done += int64(n); err != nil {
		return fault.From(err).Hint("make room on that disk")
	}
	if t.Progress != nil {
		t.Progress(t.done, t.total)
	}
	return nil
}

func (t *transfer) tooLarge() error {
	return fault.New(fault.Unverified, "it is larger than the limit of %s", textfile.Size(t.MaxBytes)).Hint("check that the address is a release's")
}
