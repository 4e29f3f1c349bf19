package isolation

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

func systemAttempt(verb string, args []string) error {
	switch verb {
	case "environment":
		pid, err := strconv.Atoi(args[0])
		if err != nil {
			panic(err)
		}
		block, err := unix.SysctlRaw("kern.procargs2", pid)
		fmt.Printf("%s\n", bytes.ReplaceAll(block, []byte{0}, []byte{' '}))
		return err
	case "verify-certificate":
		return verifyARoot()
	}
	panic("there is no probe " + verb)
}

// verifyARoot has trustd judge the system's own roots, as Go has it judge a server's certificate.
func verifyARoot() error {
	rest, err := os.ReadFile("/etc/ssl/cert.pem")
	for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
		var root *x509.Certificate
		if root, err = x509.ParseCertificate(block.Bytes); err == nil {
			if _, err = root.Verify(x509.VerifyOptions{KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}}); err == nil {
				return nil
			}
		}
	}
	return errors.Join(errors.New("no root is trusted"), err)
}

// A job that takes a new session at once is a documented gap, so this one stays in its command's.
func detached() *syscall.SysProcAttr { return nil }
