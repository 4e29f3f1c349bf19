// Release is the steps of `make release` that goreleaser cannot take itself.
//
//	release publisher                      print who signs, for the linker
//	release sign FILE                      write FILE.sigstore.json
//	release assemble PROGRAM OS/ARCH DIR   write what makes the program a signed release
//	release check DIST                     verify everything in DIST as a user would
//
// RELEASE_VERSION is the version. RELEASE_KEY names a private key, whose password
// is COSIGN_PASSWORD. Without it, cosign signs keyless as RELEASE_IDENTITY of RELEASE_ISSUER.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest/trust"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprint(os.Stderr, "release: ", fault.From(err).Text())
		os.Exit(1)
	}
}

func run(args []string) error {
	version := os.Getenv("RELEASE_VERSION")
	p, err := newPublisher(os.Getenv)
	switch {
	case err != nil:
		return err
	case len(args) == 1 && args[0] == "publisher":
		word, err := trust.EncodePublisher(p.pin)
		fmt.Println(word)
		return err
	case len(args) == 2 && args[0] == "sign":
		return p.sign(args[1])
	case len(args) == 4 && args[0] == "assemble":
		return p.assemble(args[1], version, args[2], args[3])
	case len(args) == 2 && args[0] == "check":
		return p.check(args[1], version)
	}
	return errors.New("usage: release publisher | sign FILE | assemble PROGRAM OS/ARCH DIR | check DIST")
}
