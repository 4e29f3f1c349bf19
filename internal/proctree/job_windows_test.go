package proctree

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

const partVariable = "PROCTREE_TEST_PART"

// playing is this test program as one of the parts below.
func playing(part string) Spec {
	self, _ := os.Executable()
	return Spec{Path: self, Args: []string{"--"}, Env: append(os.Environ(), partVariable+"="+part), Stdout: os.Stdout}
}

func (s Spec) command() *exec.Cmd {
	cmd := exec.Command(s.Path, s.Args...)
	cmd.Env = s.Env
	return cmd
}

func TestMain(m *testing.M) {
	flag.Parse()
	var err error
	switch os.Getenv(partVariable) {
	case "":
		os.Exit(m.Run())
	case "echo":
		_ = json.NewEncoder(os.Stdout).Encode(flag.Args())
		return
	case "terminal":
		_ = os.WriteFile(flag.Arg(0), []byte(playTerminal()), 0o600)
		return
	case "greeter":
		var name string
		_, _ = fmt.Scanln(&name)
		fmt.Print("hello ", name)
		fmt.Fprint(os.Stderr, " and goodbye")
		return
	case "owner":
		_, err = Start(playing("parent"))
	case "owner without a job":
		err = startPlainly("parent")
	case "parent":
		err = startPlainly("leaf")
		fmt.Println(os.Getpid())
	case "leaf":
		fmt.Println(os.Getpid())
	}
	if err != nil {
		panic(err)
	}
	time.Sleep(5 * time.Minute)
}

func startPlainly(part string) error {
	cmd := playing(part).command()
	cmd.Stdout = os.Stdout
	return cmd.Start()
}

// orphans kills an owner once it has a child and a grandchild, and returns those.
func orphans(t *testing.T, part string) (tree []Identity) {
	owner := playing(part).command()
	out, err := owner.StdoutPipe()
	if err == nil {
		err = owner.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = owner.Process.Kill(), owner.Wait() }()
	for lines := bufio.NewReader(out); len(tree) < 2; {
		var pid int
		if _, err := fmt.Fscanln(lines, &pid); err != nil {
			t.Fatal(err)
		}
		id, err := Identify(pid)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = id.Kill() })
		tree = append(tree, id)
	}
	return tree
}

func TestATreeDiesWithItsKilledOwner(t *testing.T) {
	control, owned := orphans(t, "owner without a job"), orphans(t, "owner")
	for deadline := time.Now().Add(time.Minute); slices.ContainsFunc(owned, Identity.Alive); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("of %v, some outlive their owner", owned)
		}
	}
	if !control[0].Alive() || !control[1].Alive() {
		t.Error("a tree without a job died too, so this shows nothing")
	}
}

func expectEcho(t *testing.T, s Spec, args []string) {
	t.Helper()
	w, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	s.Args, s.Stdout, s.Stderr = append(s.Args, args...), w, w
	tree, err := Start(s)
	w.Close()
	if err != nil {
		t.Fatal(err)
	}
	exit := tree.Wait()
	out, _ := os.ReadFile(w.Name())
	var got []string
	if exit.Code != 0 || json.Unmarshal(out, &got) != nil || !slices.Equal(got, args) {
		t.Errorf("%q arrived as %s (%v)", args, out, exit)
	}
}

func TestArgumentsReachAProgramIntact(t *testing.T) {
	expectEcho(t, playing("echo"), []string{
		"", "two words", `"`, `a"b c`, `a\"b`, `end\`, `two words\\`, "%PATH%", "a&b|c", "^", "line\nbreak", "tab\t", "é漢😀",
	})
}

// The batch file hands on to Node, as npm.cmd does. Go reads a doubled quote by an older rule than the C runtime's.
func TestArgumentsPassThroughABatchFileIntact(t *testing.T) {
	if _, err := exec.LookPath("node.exe"); err != nil {
		t.Fatal(err)
	}
	s := Spec{Path: filepath.Join(t.TempDir(), "pass on.cmd"), Env: os.Environ()}
	if err := os.WriteFile(s.Path, []byte(`@node.exe -p "JSON.stringify(process.argv.slice(1))" -- %*`+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	expectEcho(t, s, []string{
		"plain", "", "two words", "a&echo b", "a|b", "<a>", "(a)", "^", "!PATH!", "a,b;c=d", `end\`, "é漢", `a"b`, `a\"b`, `"&echo b&"`, "100%", "%PATH%",
	})
}
