//go:build !unenforced

package winsec

// Enforced says that descriptors which do not read back as they were written
// are a fault. It is true in every build but the tests' one for Wine.
const Enforced = true
