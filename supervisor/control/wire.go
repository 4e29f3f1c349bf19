package control

import (
	"bufio"
	"encoding/json"
	"io"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
)

const (
	protocol = "rulith-control/1"

	maxRequestBytes = 64 << 10
	maxReplyBytes   = 16 << 20
	// patience is how long either end waits for a line that should come at once.
	patience = 10 * time.Second
)

// Operation is what a request asks for.
type Operation string

// The operations. Each is answered with the status that follows it.
const (
	OpStatus  Operation = "status"
	OpReload  Operation = "reload"
	OpStop    Operation = "stop"
	OpSignOut Operation = "sign-out"
	OpWatch   Operation = "watch" // answered again after every change

	// These two are answered with an address instead.
	OpPageAddress    Operation = "page-address"
	OpPageInvitation Operation = "page-invitation"

	// OpAwaitCommands is answered with Busy if it has to wait, and then without.
	OpAwaitCommands Operation = "await-commands"
)

// Request is the one line that a client sends.
type Request struct {
	Protocol  string    `json:"protocol"`
	Operation Operation `json:"operation"`
	Agent     string    `json:"agent,omitempty"` // for OpSignOut
}

// Reply is a line that the supervisor sends.
type Reply struct {
	Protocol string       `json:"protocol"`
	Status   Status       `json:"status,omitzero"`
	Busy     bool         `json:"busy,omitempty"`
	Deployed []string     `json:"deployed,omitempty"` // from OpSignOut
	Address  string       `json:"address,omitempty"`  // of the page
	Error    *fault.Error `json:"error,omitempty"`
}

func lines(r io.Reader, limit int) *bufio.Scanner {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, limit)
	return scanner
}

func readRequest(r io.Reader) (Request, error) {
	var request Request
	line := lines(r, maxRequestBytes)
	if !line.Scan() {
		return request, fault.New(fault.Usage, "a control request is one line of at most %d bytes", maxRequestBytes)
	}
	if err := json.Unmarshal(line.Bytes(), &request); err != nil {
		return request, fault.New(fault.Usage, "the control request is not a JSON object")
	}
	return request, checkProtocol(request.Protocol)
}

func checkProtocol(other string) error {
	if other == protocol {
		return nil
	}
	return fault.New(fault.Failed, "the supervisor and this command are different versions of rulith: one speaks %s, the other %.40q", protocol, other).
		Hint("run `rulith service restart`")
}
