package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/winsec"
)

const isolationFix = "keep RULITH_HOME and RULITH_DATA on an NTFS drive of Windows 10 or later, then run `rulith doctor --fix`"

// Gaps is what this system leaves open.
func (Sandbox) Gaps() []string {
	return []string{
		"reading other programs' secrets, such as SSH keys and browser profiles",
		"writing every other open project and tool folder, whichever Agent has it, and the low-integrity folders of Windows",
		"reading and writing the clipboard",
	}
}

func (Sandbox) start(ctx context.Context, policy Policy, c Command) (*Process, error) {
	if err := checkLowIntegrityCan(policy); err != nil {
		return nil, err
	}
	token, err := lowToken()
	if err != nil {
		return nil, cannotStart(err)
	}
	defer token.Close()
	// Before anything else, so that nothing runs where labels are not enforced.
	if denied, err := isDenied(token, policy.Decoy); err != nil {
		return nil, cannotStart(err)
	} else if !denied {
		return nil, notIsolated("it can read " + policy.Decoy)
	}
	program, err := findProgram(c)
	if err != nil {
		return nil, err
	}
	temp, err := prepareToolFolder(policy.ToolFolder)
	if err != nil {
		return nil, cannotStart(err)
	}
	for _, name := range []string{"TEMP", "TMP", "TMPDIR"} {
		c.Env = setVariable(c.Env, name, temp)
	}
	release, err := holdInPlace(policy)
	if err != nil {
		return nil, fault.New(fault.Refused, "git's hooks and config cannot be held still: %w", err).Hint("close the program that is writing it, and run the command again")
	}
	if ctx.Err() != nil {
		release()
		return nil, context.Cause(ctx)
	}
	tree, err := proctree.Start(proctree.Spec{
		Path: program, Args: c.Args[1:], Env: c.Env, Dir: c.Dir, Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr,
		Admit: c.Admit, System: proctree.System{Token: token},
	})
	if err != nil {
		release()
		return nil, cannotStart(err)
	}
	return &Process{tree, release}, nil
}

func prepareToolFolder(dir string) (temp string, err error) {
	d, err := winsec.Read(dir)
	if err == nil && !d.IsWritable() {
		// The folder is Rulith's own, so nothing of this needs the ledger.
		err = labelOwnFolder(dir)
	}
	if err != nil {
		return "", err
	}
	temp = filepath.Join(dir, "tmp")
	if err := os.Mkdir(temp, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return temp, nil
}

func labelOwnFolder(dir string) error {
	account, err := winsec.Account()
	if err != nil {
		return err
	}
	// Drives other than the system's often do not give the WRITE_OWNER that a label needs.
	if err := winsec.SetDACL(dir, winsec.CredentialDACL(account, true)); err != nil {
		return err
	}
	return winsec.SetLabel(dir, winsec.WritableLabel)
}

// holdInPlace keeps git's files open while a command runs. A label alone would
// not do: whoever may write a folder may delete or rename what is in it.
func holdInPlace(p Policy) (release func(), err error) {
	var held []windows.Handle
	release = func() {
		for _, h := range held {
			_ = windows.CloseHandle(h)
		}
	}
	hold := func(path string, share uint32) error {
		h, err := winsec.OpenShared(path, windows.FILE_READ_DATA, share)
		if err == nil {
			held = append(held, h)
		}
		return err
	}
	const folderShare = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE
	for _, dir := range append(p.writable(), p.Pinned...) {
		err = errors.Join(err, hold(dir, folderShare))
	}
	for _, top := range p.ReadOnly {
		err = errors.Join(err, filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() {
				return hold(path, folderShare)
			}
			return hold(path, windows.FILE_SHARE_READ)
		}))
	}
	if err != nil {
		release()
	}
	return release, err
}
