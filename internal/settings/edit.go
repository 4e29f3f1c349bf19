package settings

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/filelock"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/jsondoc"
	"github.com/rulith-dev/rulith/internal/protect"
)

// Change is one edit of a settings file.
type Change func(root *jsondoc.Value)

// Edit applies changes to an Agent's settings, all or none, and says whether
// the file is different now. Edits from several processes lose nothing.
func Edit(ctx context.Context, l folders.Layout, agent string, changes ...Change) (changed bool, err error) {
	if err := CheckAgent(l, agent); err != nil {
		return false, err
	}
	lock, err := lockEdits(ctx, l)
	if err != nil {
		return false, err
	}
	defer lock.Release()

	path := l.Settings(agent)
	d, err := read(path)
	if err != nil {
		return false, err
	}
	if _, err := interpret(d); err != nil {
		return false, err
	}
	before, _ := d.Root.MarshalJSON()
	for _, change := range changes {
		change(d.Root)
	}
	if after, _ := d.Root.MarshalJSON(); slices.Equal(before, after) {
		return false, nil
	}
	d.Root.Put(d.Root.Spelling("format"), jsondoc.NewString(Format))
	if d.Root.Indentation() > MaxBytes {
		return false, tooLarge(path)
	}
	text, err := d.Root.Encode()
	if err != nil {
		return false, err
	}
	if err := checkEdited(path, text); err != nil {
		return false, err
	}
	atomicfile.Sweep(path)
	if err := atomicfile.Write(path, text, 0o600); err != nil {
		return false, fault.From(err).Hint("the earlier settings are intact; make room or mend the folder, then try again")
	}
	return true, nil
}

func lockEdits(ctx context.Context, l folders.Layout) (*filelock.Lock, error) {
	if err := protect.MakeRoot(l.Home); err != nil {
		return nil, err
	}
	// Checked first, so that root makes nothing in another account's folder.
	if err := protect.Check([]string{l.Home}); err != nil {
		return nil, err
	}
	if err := protect.MakeDir(l.Run()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	lock, err := filelock.Wait(ctx, filepath.Join(l.Run(), "settings.lock"))
	if errors.Is(err, filelock.ErrHeld) {
		return nil, fault.New(fault.Failed, "another rulith command is changing the settings").Hint("try again when it has finished")
	}
	return lock, err
}

func tooLarge(path string) error {
	return fault.New(fault.Usage, "%s would grow past its limit of 1 MiB", path).
		Hint("keep large values in a file and set its path instead")
}

// checkEdited makes sure that what is about to be written can be read again.
func checkEdited(path string, text []byte) error {
	if len(text) > MaxBytes {
		return tooLarge(path)
	}
	d, err := jsondoc.Parse(path, text)
	if err == nil {
		_, err = interpret(d)
	}
	if err == nil {
		return nil
	}
	refusal := fault.New(fault.Usage, "that value is not allowed, so %s is unchanged", path)
	for _, detail := range fault.From(err).Details {
		// The line and column are those of a file that was never written.
		_, cause, _ := strings.Cut(detail, ": ")
		refusal.Detail(cause)
	}
	return refusal.Hint("run `rulith config set --help` to see what each key takes")
}

// put sets the value at a path of keys, making the objects on the way. A nil value removes it.
func put(value *jsondoc.Value, path ...string) Change {
	return func(object *jsondoc.Value) {
		last := len(path) - 1
		for _, key := range path[:last] {
			key = object.Spelling(key)
			next := object.Exactly(key)
			if next == nil || next.Kind != jsondoc.Object {
				if value == nil {
					return
				}
				next = &jsondoc.Value{Kind: jsondoc.Object}
				object.Put(key, next)
			}
			object = next
		}
		key := spelling(object, path)
		if value == nil {
			object.Delete(key)
		} else {
			object.Put(key, value)
		}
	}
}

// spelling is how object, the last on path, writes the last key.
func spelling(object *jsondoc.Value, path []string) string {
	key := path[len(path)-1]
	if isVariable(path) && !strings.HasPrefix(key, "RULITH_") {
		return key
	}
	return object.Spelling(key)
}

func isVariable(path []string) bool { return len(path) == 3 && strings.EqualFold(path[1], "env") }
