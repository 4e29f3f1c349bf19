// Package loopback tells the names of this computer that no resolver can lead elsewhere.
package loopback

import (
	"net/netip"
	"strings"
)

// IsHost says whether host, with no port or brackets, is localhost or a loopback address.
func IsHost(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
