package logfile

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/rulith-dev/rulith/internal/redact"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func stored(dir string) string { return string(must(os.ReadFile(filepath.Join(dir, "log")))) }

func TestPrivateClearedAndPrintable(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "logs")
	defer syscall.Umask(syscall.Umask(0o277))
	var secrets redact.Secrets
	secrets.Add("hunter2-hunter3")
	l := must(Open(dir, "log", &secrets))
	text := "a hunter2-hunter3\r\n\x1b[2J\xff\n" + strings.Repeat("x", maxLine-7) + "hunter2-hunter3" + strings.Repeat("y", 1<<20) + "\nlast"
	l.Copy("default/agent", iotest.OneByteReader(strings.NewReader(text)))
	l.Close()
	got := stored(dir)
	for _, want := range []string{header, " default/agent a [redacted]\n", `\x1b[2J\xff`, "x[redacted] [line cut]\n", " last\n"} {
		if !strings.Contains(got, want) || strings.Contains(got, "hunter") {
			t.Errorf("no %q, or a secret, in the log", want)
		}
	}
	if mode := must(os.Stat(filepath.Join(dir, "log"))).Mode(); mode != 0o600 {
		t.Error(mode)
	}
}

func TestAQuietSourceIsForgotten(t *testing.T) {
	l := must(Open(t.TempDir(), "log", nil))
	defer l.Close()
	l.Line("removed/agent", "last words")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		l.Line("supervisor", "goes on")
		l.mu.Lock()
		_, kept := l.rations["removed/agent"]
		l.mu.Unlock()
		if !kept {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal("its ration is kept for ever")
		}
	}
}

func TestFloodWithAStuckMirror(t *testing.T) {
	dir := t.TempDir()
	l := must(Open(dir, "log", nil))
	unread, stuck := io.Pipe()
	defer unread.Close()
	l.Mirror(stuck)
	l.Line("supervisor", "before")
	l.Copy("agent", strings.NewReader(strings.Repeat(strings.Repeat("z", 999)+"\n", 50_000)+"last words"))
	l.Line("supervisor", "after")
	l.Close()
	got := stored(dir)
	for _, want := range []string{"supervisor before", "supervisor after", "lines dropped", "agent last words"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in the log", want)
		}
	}
}

func TestFollowFromNothingThroughRotations(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "yet")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	seen := make(chan string, 1000)
	go func() {
		defer close(seen)
		_ = Follow(ctx, dir, "log", -1, nil, func(e Entry) { seen <- e.Text })
	}()
	must(0, os.MkdirAll(dir, 0o700))
	f := files{path: filepath.Join(dir, "log"), maxSize: 200}
	for from := 0; from < 200; from += 10 {
		for i := from; i < from+10; i++ {
			must(f.write([]byte(Entry{time.Now(), "s", fmt.Sprint(i)}.String() + "\n")))
		}
		for i := from; i < from+10; i++ {
			if got := <-seen; got != fmt.Sprint(i) {
				t.Fatalf("followed %q, want %d", got, i)
			}
		}
	}
	var total int64
	for _, entry := range must(os.ReadDir(dir)) {
		total += must(entry.Info()).Size()
	}
	if total > generations*f.maxSize {
		t.Errorf("the log holds %d bytes", total)
	}
	got := must(Tail(dir, "log", 2, func(e Entry) bool { return strings.HasSuffix(e.Text, "0") }))
	if len(got) != 2 || got[0].Text != "180" || got[1].Text != "190" {
		t.Errorf("Tail = %v", got)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "log"), []byte(headerPrefix+"2\n"), 0o600))
	_, writing := Open(dir, "log", nil)
	_, reading := Tail(dir, "log", 1, nil)
	if strings.Count(fmt.Sprint(writing, reading), "newer rulith") != 2 {
		t.Error(writing, reading)
	}
}

func TestFullDisk(t *testing.T) {
	dir := os.Getenv("SMALL_DISK")
	if dir == "" {
		dir = t.TempDir()
		cmd := exec.Command("bwrap", "--unshare-user", "--dev-bind", "/", "/", "--size", "65536", "--tmpfs", dir,
			"--setenv", "SMALL_DISK", dir, must(os.Executable()), "-test.run=^TestFullDisk$")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("bwrap: %v\n%s", err, out)
		}
		return
	}
	filler := filepath.Join(dir, "filler")
	must(0, os.WriteFile(filler, make([]byte, 65536), 0o600))
	l := must(Open(dir, "log", nil))
	console, w := io.Pipe()
	l.Mirror(w)
	// Once the second line is mirrored, the disk has refused the first.
	for range 2 {
		l.Line("agent", "no room")
		must(console.Read(make([]byte, 100)))
	}
	console.Close()
	must(0, os.Remove(filler))
	l.Line("agent", "room again")
	l.Close()
	if got := stored(dir); !strings.HasPrefix(got, header) || !strings.Contains(got, "no space left") || !strings.HasSuffix(got, "room again\n") {
		t.Error(got)
	}
}

func FuzzEntry(f *testing.F) {
	f.Add("a b", "x\n\x1b\xff")
	f.Add("", "")
	f.Fuzz(func(t *testing.T, source, text string) {
		line := Entry{time.Now(), source, text}.String()
		if e, ok := parseEntry(line); !ok || e.String() != line || strings.ContainsAny(line, "\n\x1b") {
			t.Errorf("%q came back as %v", line, e)
		}
	})
}
