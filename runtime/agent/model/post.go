package model

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
)

const (
	requestTime  = 10 * time.Minute
	replyLimit   = 8 << 20
	excerptLimit = 500
)

// post sends a request until it succeeds, or until trying again is of no use.
func (c *Conversation) post(ctx context.Context, request []byte) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		body, failed := c.try(ctx, request)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case failed == nil:
			return body, nil
		case !failed.passing:
			return nil, failed.cause
		case attempt == attempts:
			return nil, failed.cause.Detail("gave up after five attempts")
		case failed.wait > longestWait:
			return nil, failed.cause.Detail("it asks for a wait of " + failed.wait.Round(time.Second).String())
		}
		wait := failed.wait
		if wait <= 0 {
			wait = backoff(attempt)
		}
		if c.OnRetry != nil {
			c.OnRetry(failed.cause.Cause(), wait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (c *Conversation) try(ctx context.Context, body []byte) ([]byte, *failure) {
	e := c.endpoint
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.String(), bytes.NewReader(body))
	if err != nil {
		return nil, e.unreachable(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "rulith")
	c.format.authorize(request.Header, e.key)

	response, err := e.client.Do(request)
	if err != nil {
		return nil, e.unreachable(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, replyLimit+1))
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, e.rejected(response.StatusCode, response.Header, reply)
	case err != nil:
		return nil, e.unreachable(err)
	case len(reply) > replyLimit:
		return nil, &failure{cause: fault.New(fault.Failed, "the reply of %s is larger than %d MiB", e, replyLimit>>20).
			Hint("limit it with %s", e.setting(MaxTokensVariable+" N"))}
	}
	if status := lateStatus(reply); status != 0 {
		return nil, e.rejected(status, response.Header, reply)
	}
	return reply, nil
}

func newClient(loopback bool) *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if loopback { // net/http would send LOCALHOST, in capitals, to the proxy
		transport.Proxy = nil
	}
	return &http.Client{
		Transport: transport,
		// net/http would pass X-Api-Key, and the task, to any host that a redirect names.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (e Endpoint) unreachable(err error) *failure {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // its text has the whole URL
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return &failure{
		cause: fault.New(fault.Failed, "no answer from the model at %s", e).Detail(e.excerpt(err.Error())).
			Hint("check that the server is up; %s names another", e.setting(URLVariable+" URL")),
		passing: !untrusted && !errors.Is(err, http.ErrSchemeMismatch),
	}
}
