// Package keeper is the small process that stands between an owner and its
// child, and ends all that the child started when either of them is gone.
//
// A keeper is the owner's own program run again, and this package's init never
// returns in it. Go initialises a package as soon as its imports are ready, so
// by importing nothing above syscall it runs before os and every heavy library.
// That is why it does without fmt, strconv and encoding/binary. On macOS it
// needs more, to read the process table, and so starts a little later.
//
// The owner holds one end of a socket and the keeper the other, as descriptor 3:
//
//	owner:  an Order, then one byte for each signal to pass to the child
//	keeper: a Report once the child runs, and another once the tree is gone
//
// The end of the owner's stream, by choice or by death, ends the tree, unless the
// child has ended and left a tree that may linger: only EndAll ends that. Both
// ends are the same executable, so the format needs no version.
package keeper

const (
	// Name is what a process list calls a keeper.
	Name = "rulith-keeper"
	// Variable makes a process a keeper when it is set to Name.
	Variable = "RULITH_PROCESS"
	// EndAll ends the tree when it is sent in the place of a signal.
	EndAll = 0
)

// Order says what to run. It travels over the socket to stay out of process lists.
type Order struct {
	Path, Dir string
	Argv, Env []string
	Extra     int // descriptors from 4 on, which the child gets from 3 on
	Linger    bool
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

// Encode returns the order behind its length.
func (o Order) Encode() []byte {
	body := appendWord(appendWord(nil, o.Extra), bit(o.Linger))
	for _, list := range [][]string{{o.Path, o.Dir}, o.Argv, o.Env} {
		body = appendWord(body, len(list))
		for _, s := range list {
			body = append(appendWord(body, len(s)), s...)
		}
	}
	return append(appendWord(nil, len(body)), body...)
}

// DecodeOrder reads what follows the length.
func DecodeOrder(body []byte) (o Order, ok bool) {
	ok = true
	count := func() int {
		if len(body) < wordSize || word(body) < 0 {
			ok = false
			return 0
		}
		n := word(body)
		body = body[wordSize:]
		return n
	}
	list := func() (items []string) {
		for left := count(); left > 0 && ok; left-- {
			n := count()
			if ok = ok && n <= len(body); ok {
				items, body = append(items, string(body[:n])), body[n:]
			}
		}
		return items
	}
	o.Extra = count()
	linger := count()
	place := list()
	o.Argv, o.Env = list(), list()
	if !ok || linger > 1 || len(place) != 2 || len(body) > 0 {
		return Order{}, false
	}
	o.Path, o.Dir, o.Linger = place[0], place[1], linger == 1
	return o, true
}

// Report is the keeper's news of the child.
type Report struct {
	PID, Errno int  // the first report has one of these
	Status     int  // the second has the child's wait status
	Survivors  int  // and how many processes this account may not kill
	Lingers    bool // or that the keeper stays with what the child left
}

const wordSize = 4

// ReportSize is the length of an encoded Report.
const ReportSize = 5 * wordSize

// Encode returns ReportSize bytes.
func (r Report) Encode() (b []byte) {
	for _, n := range []int{r.PID, r.Errno, r.Status, r.Survivors, bit(r.Lingers)} {
		b = appendWord(b, n)
	}
	return b
}

// DecodeReport is the reverse of Encode.
func DecodeReport(b [ReportSize]byte) Report {
	return Report{PID: word(b[:]), Errno: word(b[4:]), Status: word(b[8:]), Survivors: word(b[12:]), Lingers: word(b[16:]) != 0}
}

func appendWord(b []byte, n int) []byte {
	return append(b, byte(n), byte(n>>8), byte(n>>16), byte(n>>24))
}

func word(b []byte) int {
	return int(int32(b[0]) | int32(b[1])<<8 | int32(b[2])<<16 | int32(b[3])<<24)
}
