//go:build !linux

package worker

// hideMemory has no switch to turn here: the sandbox alone keeps commands from the Worker's memory.
func hideMemory() error { return nil }
