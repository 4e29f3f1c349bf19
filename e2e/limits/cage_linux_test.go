package limits

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/removal"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30

	memoryCap  = 384 * mib
	cpuSeconds = 30
	// slack is what any command may read or write, whatever its input.
	slack = 2 * mib
)

var built, rulith, cage string

func TestMain(m *testing.M) {
	if built = os.Getenv(builtVariable); built == "" {
		var err error
		if built, err = os.MkdirTemp("", "limits"); err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(built)
		build := exec.Command("go", "build", "-o", built, "../../cmd/rulith", "./testdata/cage")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if output, err := build.CombinedOutput(); err != nil {
			log.Panicf("%v\n%s", err, output)
		}
	}
	rulith, cage = filepath.Join(built, "rulith"), filepath.Join(built, "cage")
	m.Run()
}

// account is a home of its own, with a temporary folder in it.
type account struct {
	*testing.T
	home  string
	env   []string
	stdin io.Reader
}

func newAccount(t *testing.T) account {
	home := t.TempDir()
	t.Cleanup(func() { must(t, removal.Tree(home)) })
	must(t, os.Mkdir(filepath.Join(home, "tmp"), 0o700))
	return account{T: t, home: home, env: []string{
		"HOME=" + home, "TMPDIR=" + home + "/tmp", "RULITH_SYSTEM=" + home + "/system", "PATH=" + os.Getenv("PATH"),
		"GOMAXPROCS=4", // each core has buffers of its own
	}}
}

func (a account) in(subtest *testing.T) account {
	a.T = subtest
	return a
}

func (a account) given(stdin io.Reader) account {
	a.stdin = stdin
	return a
}

// outcome is how a program ended, and the work that it did.
type outcome struct {
	*testing.T
	output              string
	code                int
	peak, read, written int64
}

// begin starts a program in the cage. The end of ctx sends it SIGTERM.
func (a account) begin(ctx context.Context, words ...string) (wait func() outcome) {
	report := filepath.Join(a.TempDir(), "report")
	cmd := exec.CommandContext(ctx, cage, append([]string{report, strconv.Itoa(memoryCap), strconv.Itoa(cpuSeconds)}, words...)...)
	var output bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = a.home, a.env, a.stdin, &output, &output
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	must(a, cmd.Start())
	return func() outcome {
		a.Helper()
		_ = cmd.Wait() // the report tells
		o, cpu := outcome{T: a.T, output: output.String()}, time.Duration(0)
		text, _ := os.ReadFile(report)
		if _, err := fmt.Sscan(string(text), &o.code, &o.peak, &o.read, &o.written, &cpu); err != nil {
			a.Fatalf("the cage gave no report: %v\n%.2000s", err, o.output)
		}
		o.written -= int64(output.Len())
		a.Logf("%.40s: exit %d, peak %d MiB, read %d KiB, wrote %d KiB, CPU %v",
			strings.Join(words[1:], " "), o.code, o.peak/mib, o.read/kib, o.written/kib, cpu.Round(time.Millisecond))
		return o
	}
}

func (a account) run(args ...string) outcome {
	a.Helper()
	return a.begin(a.Context(), append([]string{rulith}, args...)...)()
}

// ends wants an exit code and some words, from a program that kept within the cap.
func (o outcome) ends(code int, words ...string) outcome {
	o.Helper()
	// The kernel lets one mapping pass the cap, and refuses the next.
	if o.code != code || o.peak > memoryCap || strings.Contains(o.output, "fatal error") {
		o.Fatalf("exit %d with a peak of %d MiB, want exit %d:\n%.2000s", o.code, o.peak/mib, code, o.output)
	}
	for _, word := range words {
		if !strings.Contains(o.output, word) {
			o.Errorf("%q is not said in:\n%.2000s", word, o.output)
		}
	}
	return o
}

// refuses also wants a fix named, nothing written, and no more read than so many bytes.
func (o outcome) refuses(code int, limit string, read int64) {
	o.Helper()
	o.ends(code, limit, "\nhint: ")
	if o.read > read+slack || o.written > slack {
		o.Errorf("read %d KiB, where %d are enough, and wrote %d KiB", o.read/kib, read/kib, o.written/kib)
	}
}

// holdsNothing lets empty folders and lock files pass.
func (a account) holdsNothing() {
	a.Helper()
	must(a, filepath.WalkDir(a.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (!entry.IsDir() && filepath.Ext(path) != ".lock" || filepath.Base(filepath.Dir(path)) == "releases") {
			a.Errorf("%s is left behind", path)
		}
		return err
	}))
}

func write(t testing.TB, path, content string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// grown lengthens a file with zeros that take no room.
func grown(t testing.TB, path string, size int64) string {
	t.Helper()
	must(t, os.Truncate(path, size))
	return path
}

func padded(text string, size int) string { return text + strings.Repeat(" ", size-len(text)) }

// endless never ends a line.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, filler), nil }

var filler = strings.Repeat("a", 32*kib)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheCapKills(t *testing.T) {
	a := newAccount(t)
	a.begin(t.Context(), cage, "hog", strconv.Itoa(memoryCap/2))().ends(0)
	if o := a.begin(t.Context(), cage, "hog", strconv.Itoa(memoryCap))(); o.code == 0 || !strings.Contains(o.output, "fatal error") {
		t.Errorf("a Go program outgrew the cap: exit %d\n%.500s", o.code, o.output)
	}
}

func TestTheCageCountsWork(t *testing.T) {
	o := newAccount(t).begin(t.Context(), "dd", "if=/dev/zero", "of=/dev/null", "bs=64M", "count=1")().ends(0)
	if min(o.read, o.written, o.peak) < 64*mib {
		t.Errorf("64 MiB were not counted: %+v", o)
	}
}
