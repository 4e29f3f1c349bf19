package osservice

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"testing"
)

// consoleProgram is the headers of a Windows program with no code.
func consoleProgram(t testing.TB) []byte {
	var b bytes.Buffer
	dos := [0x80]byte{'M', 'Z', 0x3c: 0x80}
	optional := pe.OptionalHeader64{Magic: 0x20b, Subsystem: pe.IMAGE_SUBSYSTEM_WINDOWS_CUI, NumberOfRvaAndSizes: 16}
	file := pe.FileHeader{Machine: pe.IMAGE_FILE_MACHINE_AMD64, SizeOfOptionalHeader: uint16(binary.Size(optional))}
	for _, part := range []any{dos, []byte("PE\x00\x00"), file, optional} {
		if err := binary.Write(&b, binary.LittleEndian, part); err != nil {
			t.Fatal(err)
		}
	}
	return b.Bytes()
}

func TestWindowlessChangesOnlyTheSubsystem(t *testing.T) {
	program := consoleProgram(t)
	changed, err := windowless(program)
	if err != nil {
		t.Fatal(err)
	}
	file, err := pe.NewFile(bytes.NewReader(changed))
	if err != nil || file.OptionalHeader.(*pe.OptionalHeader64).Subsystem != pe.IMAGE_SUBSYSTEM_WINDOWS_GUI {
		t.Fatalf("%+v, %v", file, err)
	}
	differences := 0
	for i := range program {
		if program[i] != changed[i] {
			differences++
		}
	}
	if differences != 1 || len(changed) != len(program) {
		t.Errorf("%d bytes differ, and %d became %d", differences, len(program), len(changed))
	}
	for _, other := range [][]byte{nil, []byte("MZ"), []byte("#!/bin/sh\n"), program[:0x90], program[0x84:]} {
		if _, err := windowless(other); err == nil {
			t.Errorf("%q was taken for a program", other)
		}
	}
}

func FuzzWindowless(f *testing.F) {
	f.Add(consoleProgram(f))
	f.Fuzz(func(t *testing.T, program []byte) {
		if changed, err := windowless(program); err == nil && len(changed) != len(program) {
			t.Errorf("%d bytes became %d", len(program), len(changed))
		}
	})
}
