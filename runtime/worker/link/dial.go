package link

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/localsock"
	"github.com/rulith-dev/rulith/manifest/installed"
)

const (
	// startTime is how long a supervisor is given to verify the release and start the Worker.
	startTime  = 10 * time.Second
	redialTime = 25 * time.Millisecond
	// maxHangUps tells a Worker that turns this caller away from one on its way down, which hangs up once or twice.
	maxHangUps = 5
)

// Connect opens an MCP session with an Agent's Worker, for a caller in folder.
// It fails as Dial does.
func Connect(ctx context.Context, l folders.Layout, agent, folder string, o *mcp.ClientOptions) (*mcp.ClientSession, error) {
	conn, err := Dial(ctx, l, agent, folder)
	if err != nil {
		return nil, err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "rulith", Version: protocol}, o)
	session, err := client.Connect(ctx, transport(conn, conn), nil)
	if err != nil {
		_ = conn.Close()
		return nil, noAnswer(agent, err)
	}
	return session, nil
}

// Dial returns a connection on which a Worker has answered, ready for MCP. While a
// supervisor runs, it waits briefly for a Worker that is starting. Without a Worker it is exit 3.
func Dial(ctx context.Context, l folders.Layout, agent, folder string) (net.Conn, error) {
	for hangUps := 1; ; hangUps++ {
		conn, err := reach(ctx, l, agent)
		if err != nil {
			return nil, err
		}
		if err = greet(ctx, conn, Hello{folder}); err == nil {
			return conn, nil
		}
		_ = conn.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if hangUps == maxHangUps || errors.Is(err, errSilent) {
			return nil, noAnswer(agent, err)
		}
	}
}

func noAnswer(agent string, cause error) error {
	return fault.New(fault.Absent, "the Worker of Agent %s did not answer: %w", agent, cause).Hint("run `rulith logs` to see why")
}

// reach connects to the Worker's socket, once there is one.
func reach(ctx context.Context, l folders.Layout, agent string) (net.Conn, error) {
	for deadline := time.Now().Add(startTime); ; {
		conn, err := localsock.Dial(ctx, l.WorkerSocket(agent))
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, noAnswer(agent, errSilent)
		}
		if !errors.Is(err, localsock.ErrNobody) {
			return conn, err
		}
		if err := expectWorker(ctx, l); err != nil {
			return nil, err
		}
		if time.Now().After(deadline) {
			return nil, fault.New(fault.Absent, "the Worker of Agent %s is not running", agent).Hint("run `rulith status` to see why")
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(redialTime):
		}
	}
}

// expectWorker is nil if waiting may bring a Worker, and otherwise says why not.
func expectWorker(ctx context.Context, l folders.Layout) error {
	record, err := installed.Load(l)
	if err != nil {
		return err
	}
	if !record.HasBuiltInRoles(l) {
		return fault.New(fault.Absent, "release %s has its own Worker, and only the built-in one serves Tools here", record.Current.Version).
			Hint("for the built-in release, run `rulith uninstall`, which keeps the settings, and then `rulith install`")
	}
	supervisor, err := localsock.Dial(ctx, l.ControlSocket())
	if errors.Is(err, localsock.ErrNobody) {
		return fault.New(fault.Absent, "the Worker is not running, because the supervisor is not").
			Hint("run `rulith service start`, or `rulith start` in another terminal")
	}
	if err != nil {
		return fault.New(fault.Failed, "the Worker is not running, and the supervisor cannot be reached: %w", err).Hint("run `rulith service restart`")
	}
	return supervisor.Close()
}
