//go:build !linux

package proctree

// intercept needs the newest pid, which only Linux tells.
func intercept(Identity, []Identity) {}
