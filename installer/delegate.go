package installer

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/node"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/manifest/installed"
)

// AccountFlag is the hidden flag of `rulith install` that runs ServeAccount.
const AccountFlag = "account-part"

// errand is the account's part of a --system install or uninstall.
type errand struct {
	Layout    folders.Layout
	DryRun    bool
	Node      *node.Search
	Uninstall bool
	Purge     bool
}

// report is the answer. Root takes nothing from it but text to show and programs for the account to run.
type report struct {
	Removal
	Programs programs
	WasEmpty bool // the account had no settings before
	Error    *fault.Error
}

// ServeAccount runs one errand with this process's own rights.
func ServeAccount(ctx context.Context, request io.Reader, response io.Writer, getenv func(string) string) error {
	var e errand
	if err := json.NewDecoder(request).Decode(&e); err != nil {
		return fault.New(fault.Usage, "--%s is for rulith's own use: %w", AccountFlag, err)
	}
	var r report
	var err error
	if e.Uninstall {
		u := uninstall{UninstallOptions: UninstallOptions{Layout: e.Layout, Purge: e.Purge, DryRun: e.DryRun, Getenv: getenv}}
		r.Removal, err = u.run(ctx)
	} else {
		err = e.install(ctx, &r, getenv)
	}
	if err != nil {
		r.Error = fault.From(err)
	}
	return json.NewEncoder(response).Encode(r)
}

func (e errand) install(ctx context.Context, r *report, getenv func(string) string) error {
	own := e.Layout
	own.IsSystem = false
	if ondisk.Exists(own.Record()) {
		return fault.New(fault.Usage, "this account already has an install of its own in %s", own.Home).
			Hint("run `rulith uninstall` as that account first; its settings are kept")
	}
	if err := checkSettings(e.Layout); err != nil {
		return err
	}
	r.WasEmpty = !ondisk.Exists(own.Settings(folders.DefaultAgent)) && !ondisk.Exists(own.Agents()) &&
		!ondisk.Exists(own.ToolManifest(folders.DefaultAgent)) && !ondisk.Exists(own.Adapters(folders.DefaultAgent))
	t, err := begin(ctx, own, false, e.DryRun, Terminal{})
	if err != nil {
		return err
	}
	defer t.end()
	err = t.run(ctx, func(ctx context.Context) (err error) {
		r.Programs, err = t.furnish(ctx, e.Layout, e.Node, getenv)
		return err
	})
	r.Outcome = t.outcome
	return err
}

// setUpAsAccount is furnish, run as the account.
func (in *install) setUpAsAccount(ctx context.Context, search *node.Search) (programs, error) {
	account := in.record.Account
	entry, err := accountEntry(account)
	if err != nil {
		return programs{}, err
	}
	first := in.old == nil && !in.hasEntry(entry)
	if err := in.apply(ctx, change{entries: []ledger.Entry{entry}}); err != nil {
		return programs{}, err
	}
	if search != nil && strings.ContainsAny(search.Named, `/\`) {
		// The account's process starts in another folder.
		if search.Named, err = filepath.Abs(search.Named); err != nil {
			return programs{}, err
		}
	}
	r, err := delegate(ctx, account, errand{Layout: in.Layout, DryRun: in.DryRun, Node: search}, in.Getenv)
	if err != nil {
		return programs{}, err
	}
	in.outcome.note(r.Changes...)
	in.outcome.Warnings = append(in.outcome.Warnings, r.Warnings...)
	if first && !in.DryRun {
		in.undos = append(in.undos, func(ctx context.Context) error {
			_, err := delegate(ctx, account, errand{Layout: in.Layout, Uninstall: true, Purge: r.WasEmpty}, in.Getenv)
			return err
		})
	}
	return r.Programs, nil
}

// delegate runs this program as the account, without root's rights.
func delegate(ctx context.Context, account *installed.Account, e errand, getenv func(string) string) (report, error) {
	program, err := runningProgram()
	if err != nil {
		return report{}, err
	}
	// The account may have no right to run the file that root was started from.
	if isCopy(e.Layout.Binary(), program) {
		program = e.Layout.Binary()
	}
	request, err := json.Marshal(e)
	if err != nil {
		return report{}, err
	}
	// Once begun, the errand is left to finish or to undo itself.
	cmd := exec.CommandContext(context.WithoutCancel(ctx), program, "install", "--"+AccountFlag)
	cmd.Stdin = bytes.NewReader(request)
	var r report
	response, err := outputAs(cmd, account, getenv)
	if err == nil {
		err = json.Unmarshal(response, &r)
	}
	switch {
	case err != nil:
		return r, fault.New(fault.Failed, "could not run rulith as %s: %w", account.Name, err).
			Hint("check that this account may run %s", printable.Word(program))
	case r.Error != nil:
		return r, r.Error
	}
	return r, nil
}
