// Package installed keeps the record of which release is installed and whom it
// is trusted from. Writing that one file is the switch between releases, so a
// reader finds the old install or the new one, never a mixture.
package installed

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/download"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/internal/privilege"
	"github.com/rulith-dev/rulith/internal/textfile"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/manifest/trust"
)

// Format names the record's shape.
const Format = formatPrefix + "1"

const (
	formatPrefix   = "rulith-install/"
	maxRecordBytes = 4 << 20
)

// Service says what starts the supervisor.
type Service string

// The ways to run.
const (
	ServiceUser       Service = "user"
	ServiceSystem     Service = "system"
	ServiceBackground Service = "background"
	ServiceNone       Service = "none"
)

// Record is an install.
type Record struct {
	Format   string    `json:"format"`
	Current  Release   `json:"current"`
	Previous *Release  `json:"previous,omitempty"`
	Trust    trust.Set `json:"trust,omitempty"` // publishers; a seal belongs to its release
	Node     string    `json:"node,omitempty"`
	Bwrap    string    `json:"bwrap,omitempty"`
	Service  Service   `json:"service"`
	Account  *Account  `json:"account,omitempty"` // only with --system
	Trial    *Trial    `json:"trial,omitempty"`   // only from an upgrade's switch until its verdict
}

// Trial is what the next command needs if an upgrade is killed while it watches the roles.
type Trial struct {
	Healthy []string `json:"healthy"` // roles, such as default/worker, that must stay so
	Earlier Record   `json:"earlier"` // what to go back to
}

// Release is one folder under Layout.Releases.
type Release struct {
	Folder       string     `json:"folder"`
	Version      string     `json:"version"`
	Digest       string     `json:"digest"`            // SHA-256 of its manifest
	BuiltIn      bool       `json:"builtIn,omitempty"` // made from the program itself, so it has no source
	Source       string     `json:"source,omitempty"`
	SourceSHA256 string     `json:"sourceSha256,omitempty"`
	Seal         *trust.Pin `json:"seal,omitempty"`
	InstalledAt  time.Time  `json:"installedAt"`
}

// Account is who a --system install runs as, and where its folders are.
type Account struct {
	Name string `json:"name"`
	UID  int    `json:"uid"`
	GID  int    `json:"gid"`
	SID  string `json:"sid,omitempty"` // on Windows, where UID and GID are -1
	User string `json:"user"`
	Home string `json:"home"`
	Data string `json:"data"`
}

// Load fails with exit 3 when nothing is installed, and 4 when the record is damaged.
func Load(l folders.Layout) (*Record, error) {
	path := l.Record()
	text, err := textfile.Read(path, maxRecordBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.New(fault.Absent, "no release is installed").
			Hint("run `rulith install`")
	case errors.Is(err, fs.ErrPermission):
		return nil, fault.New(fault.Unprotected, "cannot read the install record: %w", err).
			Hint("give %s back to the account that installed Rulith", path)
	}
	var r Record
	if err == nil {
		// A newer format may not fit these types, but its name is read all the same.
		err = json.Unmarshal(text, &r)
	}
	if n, _ := strconv.Atoi(strings.TrimPrefix(r.Format, formatPrefix)); n > 1 {
		return nil, fault.New(fault.Usage, "%s was written by a newer rulith: its format is %s, and this one reads %s", path, r.Format, Format).
			Hint("use the newer rulith, such as %s", l.Binary())
	}
	if err == nil {
		err = r.check()
	}
	if err != nil {
		return nil, fault.New(fault.Unverified, "the install record %s is damaged: %w", path, err).
			Hint("%s to write it anew; add SOURCE --key PUB unless the release is the built-in one", (&Record{}).repairAdvice(l))
	}
	return &r, nil
}

func (r *Record) check() error {
	if r.Format != Format {
		return errors.New("its format is not " + Format)
	}
	if !r.Current.hasOwnFolder() || r.Previous != nil && !r.Previous.hasOwnFolder() {
		return errors.New("it does not name a folder among the releases")
	}
	switch r.Service {
	case ServiceUser, ServiceSystem, ServiceBackground, ServiceNone:
		return nil
	}
	return errors.New("its service is none of user, system, background and none")
}

// hasOwnFolder keeps a damaged record from sending a removal anywhere else.
func (r *Release) hasOwnFolder() bool {
	return filepath.IsLocal(r.Folder) && r.Folder != "." && !strings.ContainsAny(r.Folder, `/\`)
}

// Save replaces the record in one step. Root's is readable by the account that it runs as.
func (r *Record) Save(l folders.Layout) error {
	r.Format = Format
	if err := r.check(); err != nil {
		return fault.New(fault.Failed, "cannot save the install record: %w", err)
	}
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o600)
	if l.IsSystem {
		mode = 0o644
	}
	return atomicfile.Write(l.Record(), append(text, '\n'), mode)
}

// Dir is the current release's folder.
func (r *Record) Dir(l folders.Layout) string { return filepath.Join(l.Releases(), r.Current.Folder) }

// Signers is whose signature the current release may carry.
func (r *Record) Signers() trust.Set {
	if r.Current.Seal != nil {
		return trust.Set{*r.Current.Seal}
	}
	return r.Trust
}

// Verify checks every byte of the current release, and that it is the one that
// was installed: an older release bears a good signature too.
func (r *Record) Verify(ctx context.Context, l folders.Layout) (*release.Verified, error) {
	v, err := release.VerifyDir(ctx, r.Dir(l), r.Signers())
	if err == nil && v.Summary().Digest != r.Current.Digest {
		err = fault.New(fault.Unverified, "%s holds another release than the one that was installed", r.Dir(l)).
			Detail("expected  "+r.Current.Version+", manifest "+r.Current.Digest,
				"actual    "+v.Summary().Version+", manifest "+v.Summary().Digest)
	}
	if err == nil {
		return v, nil
	}
	if fault.CodeOf(err) != fault.Unverified {
		return nil, err
	}
	refusal := fault.From(err)
	refusal.Hints = nil // they speak of a source, and this is an install
	refusal.Hint("%s to repair it", r.repairAdvice(l))
	if _, err := os.Stat(r.Current.Source); filepath.IsAbs(r.Current.Source) && errors.Is(err, fs.ErrNotExist) {
		refusal.Hint("that source is no longer there: put it back, or name another copy of it")
	}
	return nil, refusal
}

func (r *Record) repairAdvice(l folders.Layout) string {
	command := "rulith install"
	if r.Current.Source != "" {
		command += " " + printable.Word(r.shownSource())
	}
	if r.Current.Seal != nil && r.Current.SourceSHA256 != "" {
		command += " --sha256 " + r.Current.SourceSHA256
	}
	if l.IsSystem {
		return privilege.Advice(command + " --system")
	}
	return "run `" + command + "`"
}

// shownSource leaves out what may be a secret in an address.
func (r *Record) shownSource() string {
	if download.IsURL(r.Current.Source) {
		return download.Public(r.Current.Source)
	}
	return r.Current.Source
}
