package osservice

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"errors"
)

// windowless turns a Windows console program into one that Windows starts
// without a console, as pythonw.exe is to python.exe. Only one field differs.
func windowless(program []byte) ([]byte, error) {
	const (
		headerPointer = 0x3c
		// The signature, the file header, and the optional header up to Subsystem.
		toSubsystem = 4 + 20 + 68
	)
	if _, err := pe.NewFile(bytes.NewReader(program)); err != nil || !bytes.HasPrefix(program, []byte("MZ")) {
		return nil, errors.New("it is not a Windows program")
	}
	at := int64(binary.LittleEndian.Uint32(program[headerPointer:])) + toSubsystem
	if at+2 > int64(len(program)) {
		return nil, errors.New("its header is cut short")
	}
	changed := bytes.Clone(program)
	binary.LittleEndian.PutUint16(changed[at:], pe.IMAGE_SUBSYSTEM_WINDOWS_GUI)
	return changed, nil
}
