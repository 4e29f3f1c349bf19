// Package limits gives the built rulith input just past each limit of
// docs/limits.md, and far past it, under a cap on memory and processor time.
// A refusal is quick by the bytes that it reads and writes, never by a clock.
package limits
