package installer

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/ondisk"
)

// makeProgramFolder makes a folder for the program or its releases, which the account must be able to read.
func (in *install) makeProgramFolder(ctx context.Context, dir string, kind ledger.Kind) error {
	if err := in.makeAs(ctx, kind, dir, public); err != nil || !in.Layout.IsSystem {
		return err
	}
	if err := in.mendMode(ctx, in.Layout.System, public); err != nil {
		return err
	}
	return in.mendMode(ctx, dir, public)
}

// placeProgram copies the supervisor's program to where the service will find it.
func (in *install) placeProgram(ctx context.Context) error {
	binary := in.Layout.Binary()
	if err := in.makeProgramFolder(ctx, filepath.Dir(binary), kindFolder); err != nil {
		return err
	}
	source, err := in.programSource()
	if err != nil {
		return err
	}
	return in.copyProgram(ctx, source)
}

func (in *install) copyProgram(ctx context.Context, source string) error {
	binary := in.Layout.Binary()
	if isCopy(binary, source) {
		return in.mendMode(ctx, binary, public)
	}
	if info, err := os.Stat(source); err == nil {
		if err := checkRoom(filepath.Dir(binary), info.Size()); err != nil {
			return err
		}
	}
	in.restart = true
	undo, err := in.keep(binary)
	if err != nil {
		return err
	}
	in.restoreProgram = undo
	return in.apply(ctx, change{what: "copy the program to " + binary, undo: undo, do: func() error {
		f, err := os.Open(source)
		if err != nil {
			return err
		}
		defer f.Close()
		atomicfile.Sweep(binary)
		return atomicfile.WriteFrom(binary, f, public)
	}})
}

// runningProgram prefers the name under which Linux keeps the very file that
// runs, even if its path has since been given to another.
func runningProgram() (string, error) {
	if self := "/proc/self/exe"; runtime.GOOS == "linux" && ondisk.Exists(self) {
		return self, nil
	}
	return os.Executable()
}

// isCopy says whether path is a plain file with the same bytes as original.
func isCopy(path, original string) bool {
	if !ondisk.IsFile(path) {
		return false
	}
	var files [2]*os.File
	for i, name := range []string{path, original} {
		f, err := os.Open(name)
		if err != nil {
			return false
		}
		defer f.Close()
		files[i] = f
	}
	a, b := make([]byte, 256<<10), make([]byte, 256<<10)
	for {
		n, errA := io.ReadFull(files[0], a)
		m, errB := io.ReadFull(files[1], b)
		if !bytes.Equal(a[:n], b[:m]) {
			return false
		}
		if errA != nil || errB != nil {
			ends := []error{io.EOF, io.ErrUnexpectedEOF}
			return slices.Contains(ends, errA) && slices.Contains(ends, errB)
		}
	}
}
