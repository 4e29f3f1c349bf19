//go:build unix

package isolation

import "fmt"

// bystander is a process that holds a secret, as a role does. It names its id {pid}.
func bystander(w *world) {
	cmd := w.command(probe("pause", "nothing")...)
	cmd.Env = []string{"RULITH_TOKEN=" + decoy}
	_, err := cmd.StdinPipe()
	w.must(err)
	w.must(cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has ended it
	w.places["pid"] = fmt.Sprint(cmd.Process.Pid)
}
