package link

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/fault"
)

func TestHello(t *testing.T) {
	var good bytes.Buffer
	folder := filepath.Join(t.TempDir(), "a\n\"b")
	_ = writeHello(&good, Hello{folder})
	if hello, err := readHello(bufio.NewReader(&good)); err != nil || hello.Folder != folder {
		t.Errorf("got %q, %v", hello.Folder, err)
	}
	for text, want := range map[string]string{
		`{"jsonrpc":"2.0"}`:                            "rulith mcp",
		`{"protocol":"rulith-worker-link/2"}`:          "link/2",
		`{"protocol":"` + protocol + `","folder":"a"}`: "absolute",
		strings.Repeat(" ", maxHello+1):                "too long",
	} {
		if _, err := readHello(bufio.NewReader(strings.NewReader(text))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzHello(f *testing.F) {
	f.Add(`{"protocol":"` + protocol + `","folder":"/a"}`)
	f.Fuzz(func(t *testing.T, text string) {
		if hello, err := readHello(bufio.NewReader(strings.NewReader(text))); err == nil && hello.Folder != "" && !filepath.IsAbs(hello.Folder) {
			t.Errorf("accepted the folder %q", hello.Folder)
		}
	})
}

// serve is a Worker whose Tool "wait" never ends, and whose Tool "drop" hangs up.
func serve(ctx context.Context, conn net.Conn) {
	_, transport, err := Accept(conn)
	if err != nil {
		return
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	for _, name := range []string{"echo", "wait", "drop"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			switch name {
			case "wait":
				<-ctx.Done()
			case "drop":
				_ = conn.Close()
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "did " + name}}}, nil, nil
		})
	}
	_ = server.Run(ctx, transport)
}

func worker(t *testing.T) func(context.Context) (net.Conn, error) {
	l, _ := listenAs(t, func(_ int32, conn net.Conn) { serve(t.Context(), conn) })
	return func(ctx context.Context) (net.Conn, error) { return Dial(ctx, l, "default", "") }
}

// overBridge is a client of one version of MCP, or of the newest if that is "".
func overBridge(t *testing.T, version string, dial func(context.Context) (net.Conn, error)) *mcp.ClientSession {
	in, requests := io.Pipe()
	replies, out := io.Pipe()
	go func() { _ = Bridge(t.Context(), in, out, dial) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "t"}, nil).
		Connect(t.Context(), &mcp.IOTransport{Reader: replies, Writer: requests}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func TestBridgeAnswersWhatWasAskedBeforeTheEnd(t *testing.T) {
	in := "\ufeff" + strings.Join([]string{
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		``, `not json`, `[]`,
		`{"jsonrpc":"2.0","id":"cancelled","method":"tools/call","params":{"name":"wait"}}`,
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"cancelled"}}`,
		`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"echo"}}`,
	}, "\r\n")
	var out strings.Builder
	if err := Bridge(t.Context(), strings.NewReader(in), &out, worker(t)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"serverInfo", "-32700", "-32600", "did echo"} {
		if !strings.Contains(out.String(), want) || strings.Count(out.String(), "\n") != 4 {
			t.Errorf("want four lines, one with %q:\n%s", want, &out)
		}
	}
}

func TestBridgeOutlivesTheWorker(t *testing.T) {
	for _, version := range []string{"2025-11-25", ""} {
		ctx, up, dials := t.Context(), worker(t), 0
		dial := func(ctx context.Context) (net.Conn, error) {
			if dials++; dials == 2 {
				return nil, errors.New("still down")
			}
			return up(ctx)
		}
		session := overBridge(t, version, dial)
		for _, step := range [][2]string{{"drop", workerLost}, {"echo", "still down"}} {
			if _, err := Call(ctx, session, step[0], []byte("{}")); err == nil || !strings.Contains(err.Error(), step[1]) {
				t.Errorf("%s: got %v, want %q", step[0], err, step[1])
			}
		}
		if result, err := Call(ctx, session, "echo", []byte("{}")); err != nil || Text(result) != "did echo\n" {
			t.Errorf("after the restart: %v, %v", result, err)
		}
		if _, err := Call(ctx, session, "ehco", []byte("{}")); fault.CodeOf(err) != fault.Usage || !strings.Contains(fault.From(err).Text(), "echo") {
			t.Errorf("an unknown Tool: %v", err)
		}
	}
}
