package release

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
)

// ParseDigest reads a SHA-256 as people paste it: in either case, after
// "sha256:", or as a whole line of sha256sum, shasum --tag or openssl.
func ParseDigest(text string) (string, error) {
	words := strings.Fields(strings.ToLower(strings.TrimPrefix(text, "\ufeff")))
	if len(words) > 0 && !strings.Contains(strings.TrimSpace(text), "\n") {
		for _, word := range []string{words[0], words[len(words)-1]} {
			// sha256sum starts the line with a backslash when it has escaped the file's name.
			word = strings.TrimPrefix(strings.TrimPrefix(word, `\`), "sha256:")
			if sum, err := hex.DecodeString(word); err == nil && len(sum) == sha256.Size {
				return word, nil
			}
		}
	}
	return "", fault.New(fault.Usage, "--sha256 needs one digest of 64 hexadecimal digits, not %.80q", text).
		Hint("give the digest that the publisher states, as `sha256sum` prints it")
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
			return nil, fault.New(fault.Failed, "cannot read %s: %w", source, bare(err))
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
