package worker

import "golang.org/x/sys/unix"

// hideMemory keeps the account's other processes, unisolated commands among
// them, from reading the Worker's memory and environment. An exec undoes it, so
// bubblewrap can still write its ID maps.
func hideMemory() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
