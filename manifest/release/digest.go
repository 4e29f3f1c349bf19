package release

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
)

// ParseDigest reads a SHA-256 as people paste it: in either case, after
// "sha256:", or as all that sha256sum, shasum, openssl, certutil or
// Get-FileHash prints for one file.
func ParseDigest(text string) (string, error) {
	// Of a UTF-16 file, a shell's $(cat FILE) leaves the ASCII and the two bytes of the mark.
	text = strings.TrimLeft(strings.ToValidUTF8(text, ""), "\ufeff")
	var digests []string
	for line := range strings.Lines(strings.ToLower(text)) {
		if digest := digestIn(line); digest != "" {
			digests = append(digests, digest)
		}
	}
	if len(digests) == 1 {
		return digests[0], nil
	}
	if len(digests) > 1 {
		return "", fault.New(fault.Usage, "--sha256 needs one digest, and was given a list of %d", len(digests)).
			Hint("give only the line that names this archive")
	}
	refusal := fault.New(fault.Usage, "--sha256 needs one digest of 64 hexadecimal digits, not %.80q", text)
	if other := hexRun.FindString(text); other != "" && len(other) != 2*sha256.Size {
		refusal.Detail(fmt.Sprintf("that has %d digits: it is cut short, or another algorithm's", len(other)))
	}
	return "", refusal.Hint("give the digest itself, as `sha256sum FILE` or `certutil -hashfile FILE SHA256` prints it")
}

var hexRun = regexp.MustCompile(`[[:xdigit:]]{32,}`)

func digestIn(line string) string {
	words := strings.Fields(line)
	if len(words) == 0 {
		return ""
	}
	// An older certutil puts a space after each byte.
	places := []string{words[0], strings.Join(words, "")}
	if len(words) > 1 && words[0] == "sha256" {
		places = append(places, words[1]) // a row of Get-FileHash
	}
	for _, word := range append(places, words[len(words)-1]) {
		// sha256sum starts the line with a backslash when it has escaped the file's name.
		word = strings.TrimPrefix(strings.TrimPrefix(word, `\`), "sha256:")
		if sum, err := hex.DecodeString(word); err == nil && len(sum) == sha256.Size {
			return word
		}
	}
	return ""
}

const blockSize = 64 << 10

// pinnedFile serves only the bytes that had the trusted digest. The digest is
// checked before anything is unpacked, and a zip is read out of order, so the
// file is read twice; each block's own digest proves that it stayed the same.
type pinnedFile struct {
	file   *io.SectionReader
	blocks [][sha256.Size]byte

	block []byte // the latest one read
	index int64
}

func pinFile(ctx context.Context, source string, file *io.SectionReader, digest string) (*pinnedFile, error) {
	want, err := ParseDigest(digest)
	if err != nil {
		return nil, err
	}
	p := &pinnedFile{file: file, block: make([]byte, blockSize)}
	whole := sha256.New()
	for i := int64(0); i*blockSize < file.Size(); i++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := p.load(i); err != nil {
			return nil, fault.New(fault.Failed, "cannot read %s: %w", source, fault.Bare(err))
		}
		whole.Write(p.block)
		p.blocks = append(p.blocks, sha256.Sum256(p.block))
	}
	if got := hex.EncodeToString(whole.Sum(nil)); got != want {
		return nil, fault.New(fault.Unverified, "%s does not have the digest that --sha256 gives", source).
			Detail("expected  "+want, "actual    "+got).
			Hint("download it again, and check that the digest is the one for this version")
	}
	return p, nil
}

func (p *pinnedFile) load(index int64) error {
	p.index = -1
	p.block = p.block[:min(blockSize, p.file.Size()-index*blockSize)]
	_, err := io.ReadFull(io.NewSectionReader(p.file, index*blockSize, blockSize), p.block)
	return err
}

// ReadAt is for one goroutine.
func (p *pinnedFile) ReadAt(to []byte, offset int64) (n int, err error) {
	for n < len(to) {
		at := offset + int64(n)
		if at < 0 || at >= p.file.Size() {
			return n, io.EOF
		}
		if index := at / blockSize; index != p.index {
			if err := p.load(index); err != nil {
				return n, err
			}
			if sha256.Sum256(p.block) != p.blocks[index] {
				return n, fault.New(fault.Unverified, "the archive changed while it was read").
					Hint("wait until its download has ended, and run the command again")
			}
			p.index = index
		}
		n += copy(to[n:], p.block[at%blockSize:])
	}
	return n, nil
}
