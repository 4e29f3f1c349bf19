// Package link is the way to a built-in Worker: a socket that only the owner
// can open, on which the caller sends one versioned line that names its folder,
// and then speaks MCP as one JSON object a line.
//
// The folder only chooses among projects that are open already. It grants nothing.
package link

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/textfile"
)

const (
	protocol = "rulith-worker-link/1"
	// maxHello holds the longest path of Windows, with every character escaped.
	maxHello  = 256 << 10
	helloTime = 10 * time.Second
	// ping may come before MCP's handshake, and leaves the session as it was.
	ping = `{"jsonrpc":"2.0","id":"rulith-link","method":"ping"}` + "\n"
)

// Hello is what a caller says of itself.
type Hello struct {
	Folder string `json:"folder"` // absolute, or "" if the caller has none
}

type helloLine struct {
	Protocol string `json:"protocol"`
	Hello
}

// Accept reads a caller's hello, and returns the rest of the connection as an
// MCP transport. After an error the connection is closed.
func Accept(conn net.Conn) (Hello, mcp.Transport, error) {
	_ = conn.SetReadDeadline(time.Now().Add(helloTime))
	buffered := bufio.NewReader(conn)
	hello, err := readHello(buffered)
	if err != nil {
		_ = conn.Close()
		return Hello{}, nil, err
	}
	_ = conn.SetReadDeadline(time.Time{})
	rest := struct {
		io.Reader
		io.Closer
	}{buffered, conn}
	return hello, transport(rest, conn), nil
}

// transport closes only the reader, which is the whole connection.
func transport(r io.ReadCloser, w io.Writer) mcp.Transport {
	return &mcp.IOTransport{Reader: r, Writer: unclosed{w}}
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

func readHello(r *bufio.Reader) (Hello, error) {
	text, err := readLine(r, maxHello)
	if err != nil {
		return Hello{}, fmt.Errorf("no hello from the caller: %w", err)
	}
	var line helloLine
	switch {
	case json.Unmarshal(text, &line) != nil || line.Protocol == "":
		return Hello{}, errors.New("the caller did not begin with a hello; MCP clients connect through `rulith mcp`")
	case line.Protocol != protocol:
		return Hello{}, fmt.Errorf("the caller speaks %.40q and this Worker %q; use the installed rulith", line.Protocol, protocol)
	case line.Folder != "" && !filepath.IsAbs(line.Folder):
		return Hello{}, errors.New("the caller's folder is not an absolute path")
	}
	return line.Hello, nil
}

func writeHello(w io.Writer, hello Hello) error {
	return json.NewEncoder(w).Encode(helloLine{protocol, hello})
}

var errSilent = fmt.Errorf("it was silent for %v", helloTime)

// greet says hello, and waits for the answer to a ping. To connect and write proves
// nothing: a dying Worker's socket can queue callers after it has dropped its sessions.
func greet(ctx context.Context, conn net.Conn, hello Hello) error {
	ctx, cancel := context.WithTimeoutCause(ctx, helloTime, errSilent)
	defer cancel()
	inTime := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err := writeHello(conn, hello)
	if err == nil {
		_, err = io.WriteString(conn, ping)
	}
	if err == nil {
		// The Worker says no more until it is asked, so nothing is lost with the buffer.
		_, err = readLine(bufio.NewReader(conn), maxHello)
	}
	if !inTime() {
		return context.Cause(ctx)
	}
	return err
}

var errTooLong = errors.New("the line is too long")

// readLine returns the next line with its break, which the last one may lack.
func readLine(r *bufio.Reader, limit int) ([]byte, error) {
	var line []byte
	for {
		part, err := r.ReadSlice('\n')
		if line = append(line, part...); len(line) > limit {
			return nil, fmt.Errorf("%w: the limit is %s", errTooLong, textfile.Size(int64(limit)))
		}
		if errors.Is(err, io.EOF) && len(line) > 0 {
			return line, nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}
