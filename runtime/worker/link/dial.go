package link

import (
	"context"
	"errors"
	"net"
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
		return nil, fault.New(fault.Absent, "the Worker of Agent %s did not answer: %w", agent, err).Hint("run `rulith logs` to see why")
	}
	return session, nil
}

// Dial returns a connection that is ready for MCP. While a supervisor runs, it
// waits briefly for a Worker that is starting. Without a Worker it is exit 3.
func Dial(ctx context.Context, l folders.Layout, agent, folder string) (net.Conn, error) {
	for deadline := time.Now().Add(startTime); ; {
		conn, err := localsock.Dial(ctx, l.WorkerSocket(agent))
		if err == nil {
			if writeHello(conn, Hello{folder}) == nil {
				return conn, nil
			}
			// The Worker was on its way down.
			_ = conn.Close()
		} else if !errors.Is(err, localsock.ErrNobody) {
			return nil, err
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
		return err
	}
	return supervisor.Close()
}
