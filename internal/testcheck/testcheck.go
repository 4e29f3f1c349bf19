// Package testcheck ends a test whose setting up has failed. Tests give Must a
// short name of their own, since they say it on almost every line.
package testcheck

import (
	"errors"
	"testing"
)

// Must fails the test at once if any of errs is not nil.
func Must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}
