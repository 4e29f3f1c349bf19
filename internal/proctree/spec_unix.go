//go:build unix

package proctree

// System is the part of a Spec that only Windows has.
type System struct{}
