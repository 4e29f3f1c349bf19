package sandbox

// probe prints the decoy if it can. Its control reads a file the same way. It
// uses only what the shell has built in.
func probe(p Policy) Command {
	const script = `show() { read -r line < "$1" && echo "$line"; }; show "$1"; echo "$2" > "$TMPDIR/probe" && show "$TMPDIR/probe"`
	return Command{Args: []string{"/bin/sh", "-c", script, "sh", p.Decoy, probeDone}}
}
