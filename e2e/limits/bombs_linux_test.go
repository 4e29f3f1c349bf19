package limits

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
)

func gz(t testing.TB, parts ...[]byte) []byte {
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	must(t, err)
	_, err = w.Write(slices.Concat(parts...))
	must(t, err)
	must(t, w.Close())
	return packed.Bytes()
}

// times is a row of gzip members that holds n copies of part. Most are one member, repeated.
func times(t testing.TB, n int, part []byte) []byte {
	each := max(mib/len(part), 1)
	return append(bytes.Repeat(gz(t, bytes.Repeat(part, each)), n/each), gz(t, bytes.Repeat(part, n%each))...)
}

func zeros(t testing.TB, size int) []byte { return times(t, size, []byte{0}) }

// header is a tar entry without its content.
func header(t testing.TB, h tar.Header) []byte {
	var b bytes.Buffer
	must(t, tar.NewWriter(&b).WriteHeader(&h))
	return b.Bytes()
}

func blocks(content string) []byte {
	return append([]byte(content), make([]byte, -len(content)&511)...)
}

func file(t testing.TB, name, content string) []byte {
	return append(header(t, tar.Header{Name: name, Size: int64(len(content))}), blocks(content)...)
}

// extension is an entry that speaks of the next one, which package tar will not write by hand.
func extension(t testing.TB, kind byte, size int64, content string) []byte {
	block := header(t, tar.Header{Name: "x", Size: size, Format: tar.FormatGNU})
	block[156] = kind
	copy(block[148:], "        ")
	sum := 0
	for _, b := range block {
		sum += int(b)
	}
	copy(block[148:], fmt.Sprintf("%06o\x00", sum))
	return append(block, blocks(content)...)
}

func pax(t testing.TB, records ...string) []byte {
	text := ""
	for _, record := range records {
		text += fmt.Sprintf("%07d %s\n", len(record)+9, record)
	}
	return extension(t, tar.TypeXHeader, int64(len(text)), text)
}

// sparse is a file that is one hole.
func sparse(t testing.TB, name string, size int64) []byte {
	return append(pax(t, "GNU.sparse.major=1", "GNU.sparse.minor=0", "GNU.sparse.name="+name, fmt.Sprint("GNU.sparse.realsize=", size)),
		file(t, name, string(blocks("0\n")))...)
}

// number stands where each copy of an entry gets its own.
const number = "######"

func numbered(t testing.TB, n int, entry []byte) []byte {
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	must(t, err)
	at := bytes.Index(entry, []byte(number))
	for i := range n {
		copy(entry[at:], fmt.Sprintf("%06d", i))
		_, err = w.Write(entry)
		must(t, err)
	}
	must(t, w.Close())
	return packed.Bytes()
}

// named is n empty files, whose name holds a number.
func named(t testing.TB, n int, name string) []byte {
	return numbered(t, n, append(extension(t, tar.TypeGNULongName, int64(len(name)), name), file(t, "x", "")...))
}

// zipOf is one entry's raw bytes, and an index that lists it n times.
func zipOf(t testing.TB, h zip.FileHeader, raw []byte, n int) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	h.Method, h.CompressedSize64 = zip.Deflate, uint64(len(raw))
	entry, err := w.CreateRaw(&h)
	must(t, err)
	_, err = entry.Write(raw)
	must(t, err)
	must(t, w.Close())
	whole := b.Bytes()
	start, end := bytes.LastIndex(whole, []byte("PK\x01\x02")), len(whole)-22
	record, last := whole[start:end], whole[end:]
	// The count may wrap: readers compare only its low 16 bits.
	binary.LittleEndian.PutUint16(last[10:], uint16(n))
	binary.LittleEndian.PutUint32(last[12:], uint32(n*len(record)))
	return slices.Concat(whole[:start], bytes.Repeat(record, n), last)
}

// deflated is a deflate stream of so many MiB of zeros.
func deflated(t testing.TB, mebibytes int) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := io.WriteString(w, strings.Repeat("\x00", mib))
	must(t, err)
	must(t, w.Flush())
	return append(bytes.Repeat(b.Bytes()[10:], mebibytes), lastBlock...)
}

const emptyBlock, lastBlock = "\x00\x00\x00\xff\xff", "\x01\x00\x00\xff\xff"

// idle is a deflate stream of about size bytes that holds nothing.
func idle(size int) []byte {
	return []byte(strings.Repeat(emptyBlock, size/len(emptyBlock)) + lastBlock)
}

// keys is the inside of a JSON object, in just under size bytes.
func keys(size int) string {
	var b strings.Builder
	for i := 0; b.Len() < size-32; i++ {
		fmt.Fprintf(&b, `"%x":0,`, i)
	}
	return b.String() + `"last":0`
}
