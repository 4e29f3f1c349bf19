package textfile

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

func TestEverySavedFormReadsAlike(t *testing.T) {
	for name, saved := range map[string]string{
		"clean":             "{é\n",
		"BOM and CRLF":      "\xef\xbb\xbf{é\r\n",
		"CR":                "{é\r",
		"UTF-16LE":          "\xff\xfe{\x00\xe9\x00\r\x00\n\x00",
		"UTF-16BE":          "\xfe\xff\x00{\x00\xe9\x00\n",
		"UTF-16LE, no mark": "{\x00\xe9\x00\n\x00",
	} {
		if got, err := Decode([]byte(saved)); err != nil || string(got) != "{é\n" {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"", "\ufeff", "a\r\r\né😀", "\xff\xfe\x00\xd8", "a\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, saved string) {
		text, err := Decode(append([]byte{}, saved...))
		if err != nil {
			return
		}
		if text == nil || !utf8.Valid(text) || bytes.ContainsAny(text, "\r\x00") {
			t.Fatalf("%q became %q", saved, text)
		}
		wide := []byte{0xff, 0xfe}
		for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(string(text), "\n", "\r\n"))) {
			wide = binary.LittleEndian.AppendUint16(wide, unit)
		}
		if again, err := Decode(wide); err != nil || !bytes.Equal(again, text) {
			t.Errorf("%q, saved by PowerShell, became %q, %v", text, again, err)
		}
	})
}

func TestRefusalsNameTheFileAndTheCause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	for saved, want := range map[string]string{
		"ab\ncaf\xe9":             "line 2, column 4",
		"\xff\xfe{":               "middle of a character",
		strings.Repeat("a", 1025): "limit of 1 KiB",
	} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path, 1024); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
