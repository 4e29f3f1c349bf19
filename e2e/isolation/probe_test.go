package isolation

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
)

// denied is the probe's exit code when it ran, and what it tried failed.
const denied = 7

// probe is the command line on which this test program makes one attempt.
func probe(args ...string) []string { return append([]string{"{probe}", "probe"}, args...) }

func runProbe(verb string, args []string) int {
	if err := attempt(verb, args); err != nil {
		fmt.Println(err)
		return denied
	}
	return 0
}

func attempt(verb string, args []string) error {
	switch verb {
	case "nothing":
		return nil
	case "read":
		content, err := os.ReadFile(args[0])
		if err == nil && len(content) == 0 {
			return errors.New("it is empty")
		}
		fmt.Printf("%s\n", content)
		return err
	case "write":
		return os.WriteFile(args[0], []byte("written by a command\n"), 0o600)
	case "rename":
		return os.Rename(args[0], args[1])
	case "link-and-read":
		_ = os.Remove("link")
		if err := os.Link(args[0], "link"); err != nil {
			return err
		}
		defer os.Remove("link")
		return attempt("read", []string{"link"})
	case "getenv":
		value, ok := os.LookupEnv(args[0])
		if fmt.Println(value); !ok {
			return errors.New("it is not set")
		}
		return nil
	case "dial":
		return dial(args[0], args[1])
	case "listen-and-dial":
		listener, err := listen(args[0], args[1])
		if err != nil {
			return err
		}
		defer listener.Close()
		return dial(args[0], listener.Addr().String())
	case "resolve":
		addresses, err := (&net.Resolver{PreferGo: true}).LookupHost(context.Background(), args[0])
		fmt.Println(addresses)
		return err
	case "through-a-child":
		return child(os.Args[0], append([]string{"probe"}, args...)...).Run()
	case "leave-job", "wait-for-job":
		job := child(os.Args[0], append([]string{"probe", "echo"}, args...)...)
		job.Env, job.SysProcAttr = []string{}, detached()
		if verb == "leave-job" {
			return job.Start()
		}
		return job.Run()
	case "echo":
		signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
		_, err := io.Copy(os.Stdout, os.Stdin)
		return err
	case "pause":
		fmt.Println("paused")
		if _, err := bufio.NewReader(os.Stdin).ReadString('\n'); err != nil {
			return err
		}
		return attempt(args[0], args[1:])
	}
	return systemAttempt(verb, args)
}

func child(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd
}

// listen tells the decoy to whoever connects.
func listen(network, address string) (net.Listener, error) {
	if network == "unix" {
		address = filepath.FromSlash(address)
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			fmt.Fprintln(conn, decoy)
			_ = conn.Close()
		}
	}()
	return listener, nil
}

func dial(network, address string) error {
	conn, err := net.Dial(network, address)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = io.Copy(os.Stdout, conn)
	return err
}
