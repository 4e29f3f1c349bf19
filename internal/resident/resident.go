// Package resident lets a process that is about to be idle hold only the memory that it needs.
package resident

import "runtime/debug"

// Shrink returns freed memory to the system. On Linux it also lets go of the
// program's code, most of which ran only once, to initialise a library.
func Shrink() {
	debug.FreeOSMemory()
	unmapCode()
}
