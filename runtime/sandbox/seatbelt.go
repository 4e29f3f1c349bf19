package sandbox

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// seatbeltBase is what every command may do on macOS. Of two rules that match,
// the later wins, except that one for a single operation (file-read-data) beats
// one for its family (file-read*) wherever it stands.
const seatbeltBase = `(version 1)
(deny default)
; The default does not cover these.
(deny process-info* nvram*)
; Each would have a program started outside the sandbox.
(deny lsopen appleevent-send job-creation)
; F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file that is open only for reading.
(deny system-fcntl (fcntl-command 80 110))

(allow process-fork process-exec)
(allow signal process-info* (target same-sandbox))
(allow ipc-posix-sem ipc-posix-shm pseudo-tty)
; Not kern.procargs2, which holds the environment of other processes.
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "vm.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max") (sysctl-name-prefix "kern.ipc.")
  (sysctl-name-prefix "net.routetable.") (sysctl-name-prefix "sysctl.") (sysctl-name-prefix "kern.proc.pid.")
  (sysctl-name "kern.argmax" "kern.boottime" "kern.hostname" "kern.iossupportversion" "kern.ngroups"
    "kern.secure_kernel" "kern.usrstack64" "kern.version" "security.mac.lockdown_mode_state"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
; Accounts and logging. Not the keychain, the clipboard or Launch Services.
(allow mach-lookup (global-name
  "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership"
  "com.apple.system.notification_center" "com.apple.system.logger" "com.apple.logd" "com.apple.bsd.dirhelper"))

(allow file-read* file-map-executable file-clone)
(allow file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
; The user's terminals are closed; one that the command opens for itself works.
(deny file-read-data (regex #"^/dev/ttys[0-9]+$"))
(allow file-read-data file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow system-socket (socket-domain AF_UNIX))
`

const seatbeltNetwork = `
(allow system-socket (socket-domain AF_INET) (socket-domain AF_INET6) (socket-domain AF_ROUTE)
  (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow network-outbound (remote ip "*:*") (control-name "com.apple.netsrc"))
(allow network-bind network-inbound (local ip "*:*"))
; DNS, and trustd, through which Go programs check certificates.
(allow network-outbound (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name
  "com.apple.dnssd.service" "com.apple.SystemConfiguration.DNSConfiguration" "com.apple.SystemConfiguration.configd"
  "com.apple.networkd" "com.apple.trustd" "com.apple.trustd.agent"))
`

// seatbeltLast must follow each rule that allows file-clone.
const seatbeltLast = `
; One call clones a whole folder, with what is hidden in it.
(deny file-clone (vnode-type DIRECTORY))
`

// dataVolume is the second name that macOS gives all of a user's files.
const dataVolume = "/System/Volumes/Data"

// seatbelt is a profile, and the NAME=PATH parameters that it refers to. No
// path stands in the profile itself, so none can change what it says.
type seatbelt struct {
	profile    strings.Builder
	parameters []string
}

// add writes a rule in which each %[1]s is name.
func (s *seatbelt) add(rule, name string) {
	key := fmt.Sprintf("P%d", len(s.parameters))
	s.parameters = append(s.parameters, key+"="+name)
	fmt.Fprintf(&s.profile, rule+"\n", `(param "`+key+`")`)
}

const (
	sockets   = "network-bind network-inbound network-outbound"
	hideRule  = "(deny file-read* file-clone file-write* file-link " + sockets + " (subpath %[1]s))"
	readRule  = "(allow file-read* file-clone (subpath %[1]s))"
	writeRule = "(allow file-read* file-clone file-write* file-link " + sockets + " (subpath %[1]s))"
	keepRule  = "(deny file-write* file-link (subpath %[1]s))"
	// Rules go by name, so a renamed parent would carry a file out from under its rule.
	pinRule = "(deny file-write-unlink (literal %[1]s))"
	// Or a folder made under another name would carry one in.
	holdRule = "(deny file-write-create (literal %[1]s))"
	// Programs look at each folder on the way to their own.
	passRule = "(allow file-read-metadata (literal %[1]s))"
)

// seatbeltFor is p in Seatbelt's terms. temp is the command's own temporary folder.
func seatbeltFor(p Policy, temp string) (profile string, parameters []string) {
	type rule struct{ text, path string }
	var rules []rule
	list := func(text string, paths ...string) {
		for _, name := range paths {
			rules = append(rules, rule{text, name})
		}
	}
	writable := append(p.writable(), temp)
	list(readRule, p.Readable...)
	list(writeRule, writable...)
	list(keepRule, slices.Concat(p.ReadOnly, p.Reserved)...)
	list(hideRule, p.Hidden...)
	// The deeper path wins, and at one path the stricter rule.
	slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Compare(a.path, b.path) })

	within := func(name string, dirs []string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { _, ok := below(name, dir); return ok })
	}
	parents := func(names, dirs []string) (found []string) {
		for _, name := range names {
			for dir := path.Dir(name); dir != "/" && dir != "." && within(dir, dirs); dir = path.Dir(dir) {
				found = append(found, dir)
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(found)))
	}
	secret := func(name string) bool { return within(name, p.Credentials) }
	list(passRule, slices.DeleteFunc(parents(slices.Concat(writable, p.Readable), p.Hidden), secret)...)
	list(holdRule, parents(slices.Concat(p.ReadOnly, p.Reserved), writable)...)
	list(pinRule, slices.Concat(writable, p.Pinned, parents(slices.Concat(p.Hidden, p.ReadOnly, p.Reserved, p.Pinned), writable))...)
	for _, root := range p.Credentials {
		list(hideRule, root, dataVolume+root)
	}

	s := &seatbelt{}
	s.profile.WriteString(seatbeltBase)
	if !p.NoNetwork {
		s.profile.WriteString(seatbeltNetwork)
	}
	s.profile.WriteString("\n")
	for _, r := range rules {
		s.add(r.text, r.path)
	}
	s.profile.WriteString(seatbeltLast)
	return s.profile.String(), s.parameters
}
