//go:build linux && systemd && ansible

package fleet

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/e2e/box"
)

const (
	secretKey = "agent.env.RULITH_MODEL_KEY"
	// Every secret starts with this.
	secret = "sk-planted-"
	// witness stands in for runuser, and so looks around just as a setting is handed over.
	witness = `#!/bin/sh
{ cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ; find /root/.ansible -type f -exec cat {} +; } </dev/null 2>/dev/null | tr '\0' ' ' >>/root/seen
exec /usr/sbin/runuser "$@"
`
)

// play is the playbook of deploy/, with the box as both control machine and host.
type play struct {
	t    *testing.T
	root box.Shell

	State    string            `json:"rulith_state"`
	Program  string            `json:"rulith_program"`
	Release  string            `json:"rulith_release"`
	Key      string            `json:"rulith_key"`
	Settings map[string]string `json:"rulith_settings"`
	Purge    bool              `json:"rulith_purge"`
}

func (p *play) run(code int, flags ...string) string {
	p.t.Helper()
	vars, err := json.Marshal(p)
	if err != nil {
		p.t.Fatal(err)
	}
	p.root.Must("sh", "-c", `printf %s "$1" >vars.json`, "sh", string(vars))
	output := p.root.Exits(code, append([]string{
		"ansible-playbook", "-vvv", "--diff", "--inventory=localhost,", "--connection=local", "--extra-vars=@vars.json",
		"--extra-vars=ansible_python_interpreter=/usr/bin/python3", deploy + "/ansible/rulith.yml",
	}, flags...)...).Output()
	if strings.Contains(output, secret) {
		p.t.Fatalf("Ansible printed a secret:\n%s", output)
	}
	return output
}

// changes runs the play, and compares the recap's count of changed tasks.
func (p *play) changes(count string, flags ...string) {
	p.t.Helper()
	contains(p.t, p.run(0, flags...), " changed="+count+" ")
}

// pack signs a release whose roles are the built-in ones.
func pack(root box.Shell, version string) string {
	root.Must("sh", "-ec", `mkdir -p tree/bin; cp "$1/rulith" tree/bin; echo "$2" >tree/VERSION; echo "$3" >tree/artifact-manifest.json`,
		"sh", built, version, `{"schema":"rulith-local-runtime-artifacts/v1","files":{},"roles":{
			"agent":{"program":"bin/rulith","args":["role","agent"]},"worker":{"program":"bin/rulith","args":["role","worker"]}}}`)
	archive := "/root/" + version + ".tar.gz"
	root.Must(built+"/rulith", "release", "pack", "tree", "--version", version, "--key", "publisher.key", "--out", archive)
	return archive
}

func TestTheRoleReportsChangesTruthfully(t *testing.T) {
	if _, err := exec.LookPath("ansible-playbook"); err != nil {
		t.Fatal("this test needs ansible-playbook: apt-get install ansible-core")
	}
	b := boot(t)
	root, account := b.Root(), b.AddUser("rulith", "/home/rulith")
	p := &play{t: t, root: root, State: "present", Program: built + "/rulith", Settings: map[string]string{secretKey: secret + `1 $HOME "x"`}}
	supervisor := func() string { return root.Must("systemctl", "show", "--value", "--property=MainPID", "rulith") }
	leftovers := func() string {
		return root.Must("find", "/opt", "/var/cache", account.Home, "-iname", "*rulith*", "!", "-path", account.Home)
	}

	t.Log("install")
	p.changes("2", "--check")
	if left := leftovers(); left != "" {
		t.Fatalf("check mode left %s", left)
	}
	p.changes("2")
	contains(t, account.Must("rulith", "config", "get", secretKey, "--reveal"), p.Settings[secretKey])
	first := supervisor()
	p.changes("0")
	p.changes("0", "--check")
	if now := supervisor(); now != first || now == "0" {
		t.Fatalf("the supervisor was %s, and is %s", first, now)
	}

	t.Log("a changed setting, which is then in no process's arguments or environment, and in no file of Ansible's")
	root.Must("sh", "-ec", `printf %s "$1" >/usr/local/bin/runuser; chmod +x /usr/local/bin/runuser`, "sh", witness)
	p.Settings[secretKey] = secret + "changed"
	p.changes("1", "--check")
	p.changes("1")
	seen := root.Must("cat", "/root/seen")
	contains(t, seen, "config set "+secretKey)
	if strings.Contains(seen, secret) {
		t.Fatalf("a secret could be seen:\n%s", seen)
	}

	t.Log("a number, and a line as Windows ends it")
	const typed = `--extra-vars={rulith_settings: {worker.env.PORT: 8080, worker.env.LINE: "text\r\n"}}`
	p.changes("2", typed)
	p.changes("0", "--check", typed)

	t.Log("repair")
	for _, damage := range []string{
		`for release in /opt/rulith/releases/*/; do touch "$release/planted"; done`,
		"rm /opt/rulith/bin/rulith", "rm /etc/systemd/system/rulith.service", "systemctl disable rulith", "systemctl stop rulith",
	} {
		t.Log(damage)
		root.Must("sh", "-ec", damage)
		p.changes("1", "--check", "--extra-vars={rulith_settings: {}}")
		p.changes("1", "--extra-vars={rulith_settings: {}}")
		account.Must("rulith", "doctor")
	}
	p.changes("0")

	t.Log("upgrade to a signed release, with a new secret")
	root.Must(built+"/rulith", "release", "keygen", "--out", "publisher")
	p.Release, p.Key, p.Settings[secretKey] = pack(root, "2.0.0"), "/root/publisher.pub", secret+"2"
	p.changes("2", "--check")
	p.changes("2")
	contains(t, account.Must("rulith", "status"), "2.0.0")
	p.changes("0")

	t.Log("a refusal fails the play, with Rulith's reason")
	p.Settings[secretKey] = ""
	contains(t, p.run(2), "no value for "+secretKey)
	root.Must(built+"/rulith", "release", "keygen", "--out", "stranger")
	p.Key = "/root/stranger.pub"
	contains(t, p.run(2), `"rc": 4`)
	p.Settings = map[string]string{"roles": "worker"}
	contains(t, p.run(2), "must start with agent.env.")

	p.Settings = map[string]string{secretKey: secret + "3", "agent.env.OTHER": "{{ misspelt }}"}
	contains(t, p.run(2), "must be defined")
	for _, value := range []string{"null", "off", "1.10", "[a]"} {
		contains(t, p.run(2, "--extra-vars={rulith_settings: {worker.env.A: "+value+"}}"), "Quote each value")
	}

	t.Log("remove")
	p.State, p.Purge, p.Settings = "absent", true, map[string]string{}
	root.Must("mv", "/opt/rulith/bin/rulith", "/root/rulith")
	contains(t, p.run(2), "its program is gone")
	root.Must("mv", "/root/rulith", "/opt/rulith/bin/rulith")
	p.changes("1", "--check")
	account.Must("rulith", "status")
	p.changes("1")
	p.changes("0")
	if left := leftovers(); left != "" || supervisor() != "0" {
		t.Fatalf("left %q, and the supervisor %s", left, supervisor())
	}

	journal := root.Must("journalctl", "--no-pager", "--all")
	contains(t, journal, "Invoked with") // Ansible does log arguments there
	if strings.Contains(journal, secret) {
		t.Error("a secret is in the journal")
	}
}
