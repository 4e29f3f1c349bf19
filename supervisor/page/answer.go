package page

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
)

const maxBodyBytes = 256 << 10

// request is what any action may be told.
type request struct {
	Agent  string            `json:"agent"`
	Path   string            `json:"path"`
	About  string            `json:"about"`
	Values map[string]string `json:"values"`
}

// reply can hold both: turning isolation on may stop some processes and fail on others.
type reply[T any] struct {
	Result T            `json:"result"`
	Error  *fault.Error `json:"error,omitempty"`
}

func answer[T any](act func(context.Context, request) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		in := request{Agent: r.URL.Query().Get("agent"), About: r.URL.Query().Get("about")}
		ctx := r.Context()
		if r.Method == http.MethodPost {
			deadlines := http.NewResponseController(w)
			_ = deadlines.SetReadDeadline(time.Now().Add(patience))
			if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(&in) != nil {
				// The decoder's own message could quote a secret.
				sendJSON(w, http.StatusBadRequest, reply[*T]{Error: fault.New(fault.Usage, "the request is not JSON of at most %d KiB", maxBodyBytes>>10)})
				return
			}
			_ = deadlines.SetReadDeadline(time.Time{})
			// Closing the tab must not leave a change half made.
			ctx = context.WithoutCancel(ctx)
		}
		result, err := act(ctx, in)
		if err != nil {
			sendJSON(w, http.StatusUnprocessableEntity, reply[T]{result, fault.From(err)})
			return
		}
		sendJSON(w, http.StatusOK, reply[T]{Result: result})
	})
}

func sendJSON[T any](w http.ResponseWriter, status int, body T) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(patience))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
