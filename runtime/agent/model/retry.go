package model

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
)

const (
	attempts     = 5
	firstBackoff = 500 * time.Millisecond
	lastBackoff  = 8 * time.Second
	// longestWait bounds what a server may ask for. Trying sooner than it says would only fail.
	longestWait = time.Minute
)

// failure is one attempt that went wrong.
type failure struct {
	cause   *fault.Error
	passing bool          // another attempt may succeed
	wait    time.Duration // what the server asks for, if above zero
}

// complaint is the error object that both APIs send.
type complaint struct {
	Message, Type string
	Code          json.RawMessage // a string from OpenAI, a number from llama-server
	Details       struct {
		Code string `json:"error_code"`
	}
}

func readComplaint(body []byte) complaint {
	var reply struct{ Error complaint }
	_ = json.Unmarshal(body, &reply) // a gateway's page, or another shape, is quoted whole
	reply.Error.Message = cmp.Or(reply.Error.Message, string(body))
	return reply.Error
}

// lateStatus is the failure that the body of a 200 reports, or 0. A gateway that
// sends its headers before the model has answered has no other place for one.
func lateStatus(body []byte) int {
	if status, err := strconv.Atoi(string(readComplaint(body).Code)); err == nil && status >= 400 && status < 600 {
		return status
	}
	return 0
}

// outOfCredit tells the 429 that no wait will clear from a rate limit.
func (c complaint) outOfCredit() bool {
	for _, word := range []string{c.Type, strings.Trim(string(c.Code), `"`), c.Details.Code} {
		switch word {
		case "insufficient_quota", "credit_balance_exhausted", "organization_usage_limit_exceeded", "billing_error":
			return true
		}
		if strings.Contains(word, "spend_limit") {
			return true
		}
	}
	return false
}

// rejected judges an answer that reports a failure.
func (e Endpoint) rejected(status int, header http.Header, body []byte) *failure {
	said := readComplaint(body)
	f := &failure{cause: fault.New(fault.Failed, "the model at %s answered %d", e, status), wait: askedWait(header, time.Now())}
	if text := e.excerpt(said.Message); text != "" {
		f.cause.Detail(text)
	}
	transient := status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests || status >= 500
	switch advice := header.Get("X-Should-Retry"); {
	case status/100 == 3:
		f.cause.Detail("it redirects to "+e.excerpt(header.Get("Location"))+", and the key follows no redirect").
			Hint("if you trust that address, run %s", e.setting(URLVariable+" URL"))
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		f.cause.Hint("check the key and what it may use; %s replaces it", e.setting(KeyVariable))
	case status == http.StatusPaymentRequired, said.outOfCredit():
		f.cause.Hint("add credit, or raise the account's spending limit, with the model's provider")
	case advice == "true", transient:
		f.passing = advice != "false"
		f.cause.Hint("try again later")
	case status == http.StatusNotFound:
		f.cause.Hint("check the name and the URL; %s and %s change them", e.setting(NameVariable+" NAME"), e.setting(URLVariable+" URL"))
	default:
		f.cause.Hint("check that the model can call tools, and that its context holds the task")
	}
	return f
}

// askedWait reads retry-after-ms, or else Retry-After in seconds or as a date.
func askedWait(header http.Header, now time.Time) time.Duration {
	count := func(name string, unit time.Duration) time.Duration {
		n, err := strconv.ParseFloat(header.Get(name), 64)
		if err == nil && n > 0 {
			return time.Duration(min(n, 1e9) * float64(unit))
		}
		return 0
	}
	if wait := cmp.Or(count("Retry-After-Ms", time.Millisecond), count("Retry-After", time.Second)); wait > 0 {
		return wait
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(date.Sub(now), 0)
	}
	return 0
}

// backoff doubles up to a cap, less up to a quarter so that clients do not return together.
func backoff(attempt int) time.Duration {
	wait := min(firstBackoff<<(attempt-1), lastBackoff)
	return wait - rand.N(wait/4) //nolint:gosec // jitter guards no secret
}
