package isolation

import "fmt"

// The probe's job is detached, has no environment, ignores every signal that it
// can, and echoes its input. So an answer shows that it lives, and the end of
// its output that it does not.
func (c *call) assertJobAnswers() {
	c.w.t.Helper()
	fmt.Fprintln(c.input, "still there")
	c.await("still there")
}

func job(verb string) []string { return append([]string{"--"}, probe(verb, "{root}")...) }
