// Package inside is the first process in a Linux sandbox. It checks that the
// sandbox is what was asked for, adds Landlock, which cannot be applied before
// bwrap has mounted, and starts the command. It is PID 1 there, so the kernel
// ends every other process when it exits: with the command, or with its owner.
//
// It is the owner's own program run again, and enters through init for the
// reason that package keeper gives. So it imports nothing above syscall, and
// calls Landlock directly: a library would add milliseconds to every command.
//
// The owner holds one end of a socket, and this process the other:
//
//	owner:  a Plan, then one byte for each signal to send to everything inside
//	inside: one Outcome, and the text that goes with it; after Running, Ended and the exit code
package inside

// Name is the value of keeper.Variable that makes a process this one.
const Name = "rulith-sandbox"

// The descriptors that the owner passes through bwrap.
const (
	OwnerFD   = 3
	ProgramFD = 4
	StderrFD  = 5 // the command's; descriptor 2 takes bwrap's own complaints
)

// Outcome says whether the command runs.
type Outcome byte

// The outcomes.
const (
	Running      Outcome = 'r'
	NotFound     Outcome = 'n'
	CannotRun    Outcome = 'x'
	NoFolder     Outcome = 'f'
	DecoyVisible Outcome = 'd'
	Moved        Outcome = 'm'
	NoLandlock   Outcome = 'l'
	// Ended says that the command, and all that it started, is gone.
	Ended Outcome = 'e'
)

// Plan is what to check and what to run. It travels over the socket, so that
// bwrap, which runs outside the sandbox, sees none of the command's environment.
type Plan struct {
	Args, Env []string
	Dir       string
	Decoy     string
	// Mounts is each path taken from the host, and FileIDs which file the owner found there.
	Mounts, FileIDs []string

	Landlock           int // the ABI version to use; 0 for none
	Screened, Secrets  []string
	Readable, Writable []string
}

// Encode writes each string behind a letter and before a NUL, which none may hold.
func (p Plan) Encode() (b []byte) {
	one := []string{p.Dir, p.Decoy, string(rune('0' + min(p.Landlock, 9)))}
	for i, list := range p.lists(&one) {
		for _, s := range *list {
			b = append(append(append(b, byte('a'+i)), s...), 0)
		}
	}
	return append(b, 0)
}

func (p *Plan) lists(one *[]string) []*[]string {
	return []*[]string{one, &p.Args, &p.Env, &p.Mounts, &p.FileIDs, &p.Screened, &p.Readable, &p.Writable, &p.Secrets}
}

// DecodePlan is the reverse of Encode. It fails on a plan that is not yet whole.
func DecodePlan(b []byte) (p Plan, ok bool) {
	var one []string
	lists := p.lists(&one)
	start := 0
	for end, c := range b {
		switch {
		case c != 0:
			continue
		case end == start:
			if len(one) != 3 || len(one[2]) != 1 || len(p.Args) == 0 || len(p.Mounts) != len(p.FileIDs) {
				return Plan{}, false
			}
			p.Dir, p.Decoy, p.Landlock = one[0], one[1], int(one[2][0]-'0')
			return p, true
		case int(b[start]-'a') >= len(lists):
			return Plan{}, false
		}
		list := lists[b[start]-'a']
		*list = append(*list, string(b[start+1:end]))
		start = end + 1
	}
	return Plan{}, false
}

// FileID names a file by its device and inode.
func FileID(device, inode uint64) string {
	var id []byte
	for _, n := range []uint64{device, inode} {
		for shift := 0; shift < 64; shift += 4 {
			id = append(id, 'a'+byte(n>>shift&15))
		}
	}
	return string(id)
}
