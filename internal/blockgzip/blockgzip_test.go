package blockgzip

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
)

func compress(t testing.TB, content []byte) []byte {
	var out bytes.Buffer
	w := NewWriter(&out)
	if _, err := w.Write(content); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func plainly(stream []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(stream))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

func TestAnyGzipReadsTheSame(t *testing.T) {
	noise := make([]byte, 8*blockSize+5)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, size := range []int{0, 1, blockSize, len(noise)} {
		stream := compress(t, noise[:size])
		ours, err := io.ReadAll(NewReader(bytes.NewReader(stream)))
		theirs, theirErr := plainly(stream)
		if !Marked(stream) || err != nil || theirErr != nil || !bytes.Equal(ours, noise[:size]) || !bytes.Equal(theirs, ours) {
			t.Errorf("%d bytes: %v, %v", size, err, theirErr)
		}
	}
}

func TestDamageIsNoticed(t *testing.T) {
	one := compress(t, []byte("some content"))
	claiming := func(length int, stream []byte) []byte {
		stream = slices.Clone(stream)
		binary.LittleEndian.PutUint32(stream[lengthAt:], uint32(length))
		return stream
	}
	var bomb bytes.Buffer
	w := gzip.NewWriter(&bomb)
	w.Extra = []byte(extraField + "....")
	_, _ = w.Write(make([]byte, 2*blockSize))
	w.Close()
	flipped := slices.Clone(one)
	flipped[len(one)-6] ^= 1
	for name, stream := range map[string][]byte{
		"cut":                   one[:len(one)-1],
		"cut after its header":  one[:headerSize],
		"checksum":              flipped,
		"huge length":           claiming(maxMember+1, one),
		"hides a second member": claiming(2*len(one), slices.Concat(one, one)),
		"holds too much":        claiming(bomb.Len(), bomb.Bytes()),
	} {
		if _, err := io.ReadAll(NewReader(bytes.NewReader(stream))); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(slices.Concat(compress(f, []byte("one")), compress(f, []byte("two"))))
	f.Fuzz(func(t *testing.T, stream []byte) {
		ours, err := io.ReadAll(NewReader(bytes.NewReader(stream)))
		if theirs, theirErr := plainly(stream); err == nil && len(stream) > 0 && (theirErr != nil || !bytes.Equal(ours, theirs)) {
			t.Errorf("gzip reads %q, %v", theirs, theirErr)
		}
	})
}
