package diagnosis

import (
	"fmt"
	"os"
	"strings"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/diskspace"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/sandbox"
)

func trust(record *installed.Record) check.Result {
	var signers []string
	for _, pin := range record.Signers() {
		signers = append(signers, pin.Describe())
	}
	if len(signers) == 0 {
		return check.Result{ID: "trust", Status: check.Fail, Detail: "no signer is trusted", Fix: "run `rulith install SOURCE --key PUB` again"}
	}
	return check.Passed("trust", "the release must be "+strings.Join(signers, ", or "))
}

// bwrap only finds the program. Whether it works is for the self-test to say.
func bwrap(l folders.Layout, record *installed.Record) check.Result {
	if _, err := os.Stat(record.Bwrap); err == nil {
		return check.Passed("bwrap", "bubblewrap is at "+record.Bwrap)
	}
	if found := sandbox.Find(l); found != "" {
		return check.Result{ID: "bwrap", Status: check.Warn, Detail: found + " is not the one recorded at install", Fix: "run `rulith install` to record it"}
	}
	return check.Result{ID: "bwrap", Status: check.Fail, Detail: "bubblewrap is not installed", Fix: "run `sudo apt install bubblewrap`"}
}

const (
	// With less, settings and the ledger may not be written.
	leastSpace = 1 << 20
	// With less, an upgrade or a build will probably fail.
	littleSpace = 256 << 20
)

func disk(l folders.Layout, free func(path string) (int64, error)) check.Result {
	var found check.Findings
	dirs := []string{l.Home, l.Data}
	if l.IsSystem {
		dirs = append(dirs, l.System)
	}
	const fix = "make room on that disk"
	least := int64(-1)
	for _, dir := range dirs {
		bytes, err := free(dir)
		detail := fmt.Sprintf("only %s is free for %s", diskspace.Text(bytes), dir)
		switch {
		case err != nil:
			found.Add(check.Warn, err.Error(), "check that the disk is mounted")
		case bytes < leastSpace:
			found.Add(check.Fail, detail+", so logs and settings cannot be written", fix)
		case bytes < littleSpace:
			found.Add(check.Warn, detail, fix)
		case least < 0 || bytes < least:
			least = bytes
		}
	}
	return found.Result("disk", diskspace.Text(least)+" is free")
}
