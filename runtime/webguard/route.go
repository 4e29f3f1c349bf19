package webguard

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/net/http/httpproxy"

	"github.com/rulith-dev/rulith/internal/fault"
)

// admit judges what can be told from a URL alone, and respells its host, so
// that no resolver or proxy can read it another way.
func admit(u *url.URL, allow []string, own []netip.Addr) error {
	if u.Scheme != "http" && u.Scheme != "https" {
		return refuse("only http:// and https:// URLs are fetched")
	}
	host, ok := canonical(u.Hostname())
	if !ok {
		return refuse("%q is not a public address or a valid host name", u.Hostname())
	}
	if addr, err := netip.ParseAddr(host); localName(host) || err == nil && !public(addr, own) {
		return notPublic(u.Hostname(), host)
	}
	if !listed(host, allow) {
		return refuse("%s is not on the allow-list (%s)", host, strings.Join(allow, ", "))
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(host, u.Port()), ":")
	return nil
}

// route makes the transport for one request to u. It keeps no connection, so
// the one to a proxy can serve nothing else.
func (f Fetcher) route(ctx context.Context, u *url.URL) (*http.Transport, error) {
	own, err := ownAddresses()
	if err != nil {
		return nil, refuse("this machine's own addresses cannot be listed: %v", err)
	}
	if err := admit(u, f.AllowHosts, own); err != nil {
		return nil, err
	}
	proxy, err := f.proxyFor(u)
	if err != nil {
		return nil, err
	}
	t := &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: 256 << 10}
	if proxy != nil {
		t.Proxy = http.ProxyURL(proxy)
		return t, judgeName(ctx, u.Hostname(), own)
	}
	// Control runs between the lookup and connect(2), on the very address.
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err != nil || !public(to.Addr(), own) {
			return notPublic(u.Hostname(), to.Addr().String())
		}
		return nil
	}}
	t.DialContext = dialer.DialContext
	return t, nil
}

// judgeName wants every address to be public, since a proxy may pick any.
func judgeName(ctx context.Context, host string, own []netip.Addr) error {
	addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return refuse("%s cannot be resolved here, so it cannot be judged before the proxy is asked: %v", host, err)
	}
	for _, addr := range addrs {
		if !public(addr, own) {
			return notPublic(host, addr.Unmap().String())
		}
	}
	return nil
}

func (f Fetcher) proxyFor(u *url.URL) (*url.URL, error) {
	if f.Getenv == nil {
		return nil, nil
	}
	get := func(name string) string { return cmp.Or(f.Getenv(name), f.Getenv(strings.ToLower(name))) }
	name := strings.ToUpper(u.Scheme) + "_PROXY"
	setting := get(name)
	if setting == "" {
		return nil, nil
	}
	if !strings.Contains(setting, "://") {
		setting = "http://" + setting
	}
	// httpproxy would pass over a bad setting, and the request would go direct.
	proxy, err := url.Parse(setting)
	if err != nil || proxy.Hostname() == "" || strayAt(proxy) || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return nil, fault.New(fault.Usage, "%s is not a proxy's URL", name).
			Hint("write it as http://user:password@host:port, with the password percent-encoded")
	}
	return (&httpproxy.Config{HTTPProxy: setting, HTTPSProxy: setting, NoProxy: get("NO_PROXY")}).ProxyFunc()(u)
}

// strayAt spots a password with a bare /, ? or #, whose start was read as a port.
func strayAt(u *url.URL) bool { return strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") }

func ownAddresses() (own []netip.Addr, err error) {
	addrs, err := net.InterfaceAddrs()
	for _, a := range addrs {
		if network, ok := a.(*net.IPNet); ok {
			addr, _ := netip.AddrFromSlice(network.IP)
			own = append(own, addr.Unmap())
		}
	}
	return own, err
}

func notPublic(host, address string) error {
	if host != address {
		host += " (" + address + ")"
	}
	return refuse("%s is not a public address", host)
}

func refuse(format string, args ...any) error {
	return fault.New(fault.Refused, "refused: %s", fmt.Sprintf(format, args...))
}
