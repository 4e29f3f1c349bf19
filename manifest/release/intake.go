package release

import (
	"context"
	"crypto/sha256"
	"hash"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// intake hashes one file after another, and writes the very same bytes to the
// staging folder if there is one.
type intake struct {
	out     *staging
	hash    hash.Hash
	copy    file
	copying bool
}

func newIntake(out *staging) *intake { return &intake{out: out, hash: sha256.New()} }

func (in *intake) begin(f *found) (err error) {
	in.hash.Reset()
	if in.out != nil {
		in.copy, err = in.out.create(f.name, f.executable)
		in.copying = err == nil
	}
	return in.blame(err)
}

func (in *intake) write(data []byte) (err error) {
	in.hash.Write(data)
	if in.copying {
		_, err = in.copy.Write(data)
		in.out.wrote(len(data))
	}
	return in.blame(err)
}

func (in *intake) end(f *found) error {
	in.hash.Sum(f.sum[:0])
	if !in.copying {
		return nil
	}
	in.copying = false
	return in.blame(commit(in.copy))
}

// abandon closes a copy that was begun and not ended.
func (in *intake) abandon() {
	if in.copying {
		in.copying = false
		in.copy.Close()
	}
}

func (in *intake) blame(err error) error {
	if err == nil {
		return nil
	}
	return cannotWrite(in.out.dir, err)
}

const (
	pieceSize = 64 << 10
	// maxPieces bounds the memory between the reader and the lanes, at 8 MiB.
	maxPieces = 128
	maxLanes  = 4
)

// piece is the next bytes of a file.
type piece struct {
	of          *found
	data        []byte
	first, last bool
}

// conveyor leaves the goroutine that inflates an archive free to do only that:
// it carries each file, in pieces, to an intake on another core.
type conveyor struct {
	ctx   context.Context
	group *errgroup.Group
	lanes []chan piece
	spare chan []byte
	made  int
}

func startConveyor(ctx context.Context, out *staging) *conveyor {
	c := &conveyor{spare: make(chan []byte, maxPieces)}
	c.group, c.ctx = errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), maxLanes) {
		lane := make(chan piece, maxPieces)
		c.lanes = append(c.lanes, lane)
		c.group.Go(func() error { return c.unload(lane, newIntake(out)) })
	}
	return c
}

// load reads f.size bytes. They are hashed by the time that wait returns.
func (c *conveyor) load(f *found, content io.Reader) error {
	lane := c.lanes[0]
	for _, other := range c.lanes[1:] {
		if len(other) < len(lane) {
			lane = other
		}
	}
	for left, first := f.size, true; first || left > 0; first = false {
		data, err := c.buffer()
		if err != nil {
			return err
		}
		data = data[:min(left, pieceSize)]
		if _, err := io.ReadFull(content, data); err != nil {
			return err
		}
		left -= int64(len(data))
		lane <- piece{f, data, first, left == 0} // never blocks: a lane has room for every piece
	}
	return nil
}

func (c *conveyor) buffer() ([]byte, error) {
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	if len(c.spare) == 0 && c.made < maxPieces {
		c.made++
		return make([]byte, pieceSize), nil
	}
	select {
	case data := <-c.spare:
		return data, nil
	case <-c.ctx.Done():
		return nil, c.ctx.Err()
	}
}

func (c *conveyor) unload(lane <-chan piece, to *intake) error {
	defer to.abandon()
	for p := range lane {
		if p.first {
			if err := to.begin(p.of); err != nil {
				return err
			}
		}
		if err := to.write(p.data); err != nil {
			return err
		}
		c.spare <- p.data[:pieceSize]
		if p.last {
			if err := to.end(p.of); err != nil {
				return err
			}
		}
	}
	return nil
}

// wait ends the conveyor, and reports why a lane failed if one did.
func (c *conveyor) wait() error {
	for _, lane := range c.lanes {
		close(lane)
	}
	return c.group.Wait()
}
