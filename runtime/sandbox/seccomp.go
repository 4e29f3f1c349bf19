package sandbox

import (
	"encoding/binary"
	"fmt"

	"golang.org/x/net/bpf"
)

// convention is one way to call the kernel. A 64-bit kernel also takes its
// 32-bit sibling's, whose calls have other numbers.
type convention struct {
	arch    uint32 // AUDIT_ARCH_*
	ioctl   uint32
	keyring []uint32 // add_key, request_key, keyctl
	mounts  []uint32 // mount, umount, pivot_root
}

func conventions(goarch string) []convention {
	generic := convention{0xc00000b7, 29, []uint32{217, 218, 219}, []uint32{39, 40, 41}}
	switch goarch {
	case "amd64", "386":
		return []convention{
			{0xc000003e, 16, []uint32{248, 249, 250}, []uint32{155, 165, 166}},
			{0x40000003, 54, []uint32{286, 287, 288}, []uint32{21, 22, 52, 217}},
		}
	case "arm64", "arm":
		return []convention{generic, {0x40000028, 54, []uint32{309, 310, 311}, []uint32{21, 52, 218}}}
	case "riscv64":
		generic.arch = 0xc00000f3
		return []convention{generic}
	}
	return nil
}

// From linux/seccomp.h and asm-generic/ioctls.h.
const (
	seccompAllow = 0x7fff0000
	seccompEPERM = 0x00050000 | 1
	// Libraries take this one to mean that the kernel has no such feature, and carry on.
	seccompENOSYS = 0x00050000 | 38

	offsetCall, offsetArch, offsetSecondArgument = 0, 4, 24

	x32Bit             = 0x40000000
	tiocsti, tioclinux = 0x5412, 0x541c
)

// seccompRules refuses what mounts cannot: the kernel's keyrings, typing into a
// terminal, and mounting. In a user namespace of its own, a command could
// otherwise leave the mount points behind that keep git's files in place.
func seccompRules(goarch string) ([]bpf.Instruction, error) {
	all := conventions(goarch)
	if all == nil {
		return nil, fmt.Errorf("there is no system call filter for %s processors", goarch)
	}
	load := func(offset uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: offset, Size: 4} }
	answer := func(test bpf.JumpTest, value, verdict uint32) []bpf.Instruction {
		return []bpf.Instruction{bpf.JumpIf{Cond: test, Val: value, SkipFalse: 1}, bpf.RetConstant{Val: verdict}}
	}
	program := []bpf.Instruction{load(offsetArch)}
	for _, c := range all {
		rules := append([]bpf.Instruction{load(offsetCall)}, answer(bpf.JumpGreaterOrEqual, x32Bit, seccompENOSYS)...)
		for _, call := range c.keyring {
			rules = append(rules, answer(bpf.JumpEqual, call, seccompENOSYS)...)
		}
		// open_tree, move_mount, mount_setattr and open_tree_attr have one number everywhere.
		for _, call := range append(c.mounts, 428, 429, 442, 467) {
			rules = append(rules, answer(bpf.JumpEqual, call, seccompEPERM)...)
		}
		rules = append(rules, answer(bpf.JumpNotEqual, c.ioctl, seccompAllow)...)
		// Only the low half: the kernel ignores the rest of the request.
		rules = append(rules, load(offsetSecondArgument))
		rules = append(rules, answer(bpf.JumpEqual, tiocsti, seccompEPERM)...)
		rules = append(rules, answer(bpf.JumpEqual, tioclinux, seccompEPERM)...)
		rules = append(rules, bpf.RetConstant{Val: seccompAllow})

		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: c.arch, SkipFalse: uint8(len(rules))})
		program = append(program, rules...)
	}
	return append(program, bpf.RetConstant{Val: seccompENOSYS}), nil
}

// SeccompFilter is seccompRules as bwrap's --seccomp reads it.
func SeccompFilter(goarch string) ([]byte, error) {
	rules, err := seccompRules(goarch)
	if err != nil {
		return nil, err
	}
	raw, err := bpf.Assemble(rules)
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.LittleEndian, raw)
}
