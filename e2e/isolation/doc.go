// Package isolation shows what a model's command can and cannot do. It is one
// table of attempts, each made twice through the built rulith: by an isolated
// Agent, and as a control by one whose isolation is off. Every attempt is aimed
// at a decoy or a listener that the test has made.
//
// The tests run as the current account. With the build tag systemd they run
// again as an ordinary user, and under that user's service manager. With the
// tag unenforced, for Wine, every isolated attempt must be refused instead.
package isolation
