package child

import (
	"encoding/binary"
	"io"
)

// On Windows, libuv sends each piece of an IPC stream behind a header of four
// little-endian words: flags, zero, the length, zero.
const (
	frameHeaderSize = 16
	frameHasData    = 1
	frameHasSocket  = 2
	// socketInfoSize is what precedes the data when a child sends a socket along.
	socketInfoSize = 632
)

// Framed is the plain stream within libuv's frames.
type Framed struct {
	Pipe io.ReadWriter
	left int64 // of the frame being read
}

func (f *Framed) Read(p []byte) (int, error) {
	for f.left == 0 {
		var header [frameHeaderSize]byte
		if _, err := io.ReadFull(f.Pipe, header[:]); err != nil {
			return 0, err
		}
		flags := binary.LittleEndian.Uint32(header[:])
		if flags&frameHasSocket != 0 {
			if _, err := io.CopyN(io.Discard, f.Pipe, socketInfoSize); err != nil {
				return 0, err
			}
		}
		if flags&frameHasData != 0 {
			f.left = int64(binary.LittleEndian.Uint32(header[8:]))
		}
	}
	n, err := f.Pipe.Read(p[:min(int64(len(p)), f.left)])
	f.left -= int64(n)
	return n, err
}

// Write sends one frame in one write, so that those of several goroutines do not mix.
func (f *Framed) Write(p []byte) (int, error) {
	frame := make([]byte, frameHeaderSize, frameHeaderSize+len(p))
	binary.LittleEndian.PutUint32(frame, frameHasData)
	binary.LittleEndian.PutUint32(frame[8:], uint32(len(p)))
	n, err := f.Pipe.Write(append(frame, p...))
	return max(n-frameHeaderSize, 0), err
}
