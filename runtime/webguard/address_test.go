package webguard

import (
	"flag"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func verdict(address string, allow ...string) string {
	u, err := url.Parse(address)
	if err == nil {
		err = admit(u, allow, []netip.Addr{netip.MustParseAddr("9.9.9.9")})
	}
	if err != nil {
		return err.Error()
	}
	return u.Host
}

func TestNoSpellingOfANonPublicAddressIsAdmitted(t *testing.T) {
	for host := range strings.FieldsSeq(`127.0.0.1 127.1 0177.0.0.1 0X7F.1 2130706433 0 0x 127.0.0.1. １２７。０。０。１ 1.2.3.4.5 256.1.1.1
		localhost LocalHost. a.localhost ip6-localhost 10.0.0.1 172.31.0.1 192.168.0.1 169.254.1.1 100.64.0.1 192.0.0.8 192.0.2.1
		198.19.0.1 198.51.100.1 203.0.113.1 224.0.0.1 255.255.255.255 9.9.9.9 [::ffff:9.9.9.9] [64:ff9b::909:909] [::] [::1]
		[::ffff:7f00:1] [::127.0.0.1] [::ffff:0:7f00:1] [64:ff9b::a00:1] [64:ff9b:1::808:808] [2002:7f00:1::] [2001::1]
		[2001:db8::1] [3fff::1] [fd00::1] [fe80::1] [2600::1%25eth0] [ff02::1]`) {
		if got := verdict("http://" + host); !strings.HasPrefix(got, "refused: ") || !strings.Contains(got, "is not a public address") {
			t.Errorf("%s: %s", host, got)
		}
	}
}

func TestPublicHostsAreRespelled(t *testing.T) {
	for host, want := range map[string]string{
		"0x8.010.2056:81": "8.8.8.8:81", "172.32.0.1": "172.32.0.1", "[2600::1]": "[2600::1]",
		"[64:ff9b::808:808]": "[64:ff9b::808:808]", "Bücher.example.": "xn--bcher-kva.example", "a_b.example": "a_b.example",
	} {
		if got := verdict("https://" + host); got != want {
			t.Errorf("%s: got %s, want %s", host, got, want)
		}
	}
}

func TestAllowList(t *testing.T) {
	for host, want := range map[string]bool{"a.test": true, "x.a.test": false, "x.b.test": true, "xb.test": false, "b.test": false, "10.0.0.1": false} {
		if got := verdict("http://"+host, "A.test", "*.b.test", "10.0.0.1"); (got == host) != want {
			t.Errorf("%s: %s", host, got)
		}
	}
}

func TestSpellingNeverChangesTheVerdict(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		first, rest := rapid.SampledFrom([]uint32{8, 10, 93, 127, 240}).Draw(t, "first"), rapid.Uint32Range(0, 1<<24-1).Draw(t, "rest")
		n := first<<24 | rest
		for _, host := range []string{
			fmt.Sprint(n), fmt.Sprintf("%#x.", n), fmt.Sprintf("%#o.%d", first, rest),
			fmt.Sprintf("[::ffff:%x:%x]", n>>16, n&0xffff), fmt.Sprintf("[64:ff9b::%x:%x]", n>>16, n&0xffff),
		} {
			if got := verdict("http://" + host); strings.HasPrefix(got, "refused") == (first == 8 || first == 93) {
				t.Fatalf("%s: %s", host, got)
			}
		}
	})
}

func FuzzCanonical(f *testing.F) {
	for _, seed := range []string{"0x7f.1", "１.２", "::ffff:1.2.3.4", "a..b", "Bücher.example."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, host string) {
		once, ok := canonical(host)
		if twice, again := canonical(once); ok && again && twice != once {
			t.Fatalf("%q is %q, and then %q", host, once, twice)
		}
	})
}
