package webguard

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// special is what IANA's special-purpose registries set aside, with multicast.
// In IPv6 it needs to name only what lies within global unicast.
func special() []string {
	return []string{
		"0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", // this host and this link
		"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", // private and shared
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20", // documentation
		"192.0.0.0/24", "198.18.0.0/15", "2001::/23", // protocols (Teredo among them) and benchmarks
		"192.31.196.0/24", "192.175.48.0/24", "2620:4f:8000::/48", "192.52.193.0/24", // AS112 and AMT
		"192.88.99.0/24", "2002::/16", // 6to4
		"224.0.0.0/4", "240.0.0.0/4", // multicast, reserved and broadcast
		"168.63.129.16/32", // in no registry, but on Azure it is the host of the virtual machine
	}
}

// public is the whole decision; own holds this machine's addresses.
func public(addr netip.Addr, own []netip.Addr) bool {
	if !addr.IsValid() || addr.Zone() != "" {
		return false
	}
	addr = addr.Unmap()
	if slices.Contains(own, addr) {
		return false
	}
	// A network without IPv4 reaches every IPv4 site through NAT64.
	if netip.MustParsePrefix("64:ff9b::/96").Contains(addr) {
		return public(netip.AddrFrom4([4]byte(addr.AsSlice()[12:])), own)
	}
	if addr.Is6() && !netip.MustParsePrefix("2000::/3").Contains(addr) {
		return false
	}
	return !slices.ContainsFunc(special(), func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) })
}

// canonical gives a host its one spelling: an address in standard form, or a
// lower-case ASCII name with no final dot.
func canonical(host string) (string, bool) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().String(), true
	}
	// Not idna.Lookup, which refuses the underscores and hyphens that real hosts have.
	name, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(host)
	name = strings.TrimRight(name, ".")
	labels := strings.Split(name, ".")
	if err != nil || len(name) > 253 || slices.Contains(labels, "") || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return "", false
	}
	if last := labels[len(labels)-1]; strings.Trim(last, "0123456789") != "" && !strings.HasPrefix(last, "0x") {
		return name, true
	}
	addr, ok := numeric(labels)
	return addr.String(), ok
}

// numeric reads IPv4 as inet_aton does: one to four numbers in decimal, octal
// or hexadecimal, of which the last fills the bytes that are left.
func numeric(parts []string) (netip.Addr, bool) {
	if len(parts) > 4 {
		return netip.Addr{}, false
	}
	var value uint64
	for i, part := range parts {
		base, bits := 10, 8
		if digits, hex := strings.CutPrefix(part, "0x"); hex {
			base, part = 16, "0"+digits
		} else if strings.HasPrefix(part, "0") {
			base = 8
		}
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		n, err := strconv.ParseUint(part, base, bits)
		if err != nil {
			return netip.Addr{}, false
		}
		value = value<<bits | n
	}
	return netip.AddrFrom4([4]byte{byte(value >> 24), byte(value >> 16), byte(value >> 8), byte(value)}), true
}

// localName says whether a canonical name means this machine, whatever a resolver answers.
func localName(name string) bool {
	return strings.HasSuffix("."+name, ".localhost") ||
		slices.Contains([]string{"localhost.localdomain", "ip6-localhost", "ip6-loopback"}, name)
}

// listed says whether an allow-list admits a canonical host. An empty list admits all.
func listed(host string, allow []string) bool {
	return len(allow) == 0 || slices.ContainsFunc(allow, func(entry string) bool {
		entry, below := strings.CutPrefix(strings.Trim(entry, " []"), "*.")
		entry, ok := canonical(entry)
		if below {
			return ok && strings.HasSuffix(host, "."+entry)
		}
		return ok && host == entry
	})
}
