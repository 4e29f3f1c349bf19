package isolation

import (
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"syscall"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"
)

func systemAttempt(verb string, args []string) error {
	switch verb {
	case "capabilities":
		status, err := os.ReadFile("/proc/self/status")
		held := regexp.MustCompile(`(?m)^Cap\w+:\s0*[1-9a-f].*$`).FindAll(status, -1)
		if fmt.Printf("%s\n", held); err == nil && held == nil {
			return errors.New("every set is empty")
		}
		return err
	case "may-write":
		// It only asks, since the file is the host's own and no decoy.
		return unix.Access(args[0], unix.W_OK)
	case "type":
		// An ordinary user may type only into their controlling terminal, so take it as one.
		cmd := child(os.Args[0], "probe", "type-here")
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
		return cmd.Run()
	case "type-here":
		// EIO is a kernel that has let the request through, and has this old feature off for everyone.
		if err := unix.IoctlSetPointerInt(0, unix.TIOCSTI, 'x'); !errors.Is(err, unix.EIO) {
			return err
		}
		return nil
	case "serve-dns":
		conn, err := net.ListenPacket("udp", resolverAddress+":53")
		if err != nil {
			panic(err)
		}
		go answerQueries(conn)
		cmd := child(args[0], args[1:]...)
		_ = cmd.Run() // its code is passed on
		os.Exit(cmd.ProcessState.ExitCode())
	}
	panic("there is no probe " + verb)
}

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// The test's resolver, in a network namespace of its own, and its answer to every name.
const (
	resolverAddress = "127.0.0.53"
	resolvedAddress = "192.0.2.7"
)

func answerQueries(conn net.PacketConn) {
	for buffer := make([]byte, 1500); ; {
		n, from, err := conn.ReadFrom(buffer)
		var m dnsmessage.Message
		if err != nil || m.Unpack(buffer[:n]) != nil || len(m.Questions) != 1 {
			return
		}
		m.Response, m.RecursionAvailable, m.Additionals = true, true, nil
		if q := m.Questions[0]; q.Type == dnsmessage.TypeA {
			m.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class},
				Body:   &dnsmessage.AResource{A: [4]byte(net.ParseIP(resolvedAddress).To4())},
			}}
		}
		if reply, err := m.Pack(); err == nil {
			_, _ = conn.WriteTo(reply, from)
		}
	}
}
