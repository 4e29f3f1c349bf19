//go:build unix

package osservice

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
)

const plistHostileHome = `/Users/a b&amp;<true/>]]>--> "é" '$x' %h \ {{.}}=</string>`

func hostileJob(system bool) Spec {
	return Spec{
		System: system, User: "o'<b>", UserHome: plistHostileHome, Program: plistHostileHome + "/rulith",
		Env: []string{"RULITH_HOME=" + plistHostileHome + "/.rulith", "HOME=" + plistHostileHome},
	}
}

func TestPlistIsGoldenAndReadsBack(t *testing.T) {
	for name, spec := range map[string]Spec{"agent": hostileJob(false), "daemon": hostileJob(true)} {
		plist, err := spec.plist()
		if golden, _ := os.ReadFile("testdata/" + name + ".plist"); err != nil || plist != string(golden) {
			t.Fatalf("%s: %v, or it differs from its golden file:\n%s", name, err, plist)
		}
		python := exec.Command("python3", "-c", "import json,plistlib,sys; json.dump(plistlib.loads(sys.stdin.buffer.read()), sys.stdout)")
		python.Stdin = strings.NewReader(plist)
		output, err := python.Output()
		if err != nil {
			t.Fatalf("python3 with plistlib: %v", err)
		}
		var got struct {
			ProgramArguments                             []string
			EnvironmentVariables                         map[string]string
			KeepAlive                                    map[string]bool
			UserName, StandardOutPath, StandardErrorPath string
			ExitTimeOut                                  int
		}
		if err := json.Unmarshal(output, &got); err != nil {
			t.Fatal(err)
		}
		afterSuccess, conditional := got.KeepAlive["SuccessfulExit"]
		if !slices.Equal(got.ProgramArguments, []string{spec.Program, "start", "--launchd"}) ||
			got.EnvironmentVariables["HOME"] != plistHostileHome || (got.UserName == spec.User) != spec.System ||
			afterSuccess || !conditional || got.ExitTimeOut < 45 || got.StandardOutPath+got.StandardErrorPath != "" {
			t.Errorf("%s reads back as %s", name, output)
		}
	}
}

func TestWhatAPlistCannotHoldIsRefused(t *testing.T) {
	for _, spec := range []Spec{
		{Program: "/a\x1b"}, {Program: "/a\xff"}, {Program: "/a\uffff"},
		{Program: "/a", Env: []string{"HOME=/b\n\tpid = 1"}}, {Program: "/a", System: true},
	} {
		if _, err := spec.plist(); fault.CodeOf(err) != fault.Usage {
			t.Errorf("%+v: %v", spec, err)
		}
	}
	if _, err := (Spec{Program: "rulith"}).plist(); err == nil {
		t.Error("a relative program was taken")
	}
}
