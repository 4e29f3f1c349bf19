package main

import (
	"crypto"
	"crypto/ed25519"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/testing/ca"
	"github.com/sigstore/sigstore-go/pkg/tlog"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/theupdateframework/go-tuf/v2/metadata"
)

func need[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// TestRemoteScripts gives each script an https server of its folder www at $SITE,
// a proxy to it, and a Sigstore whose trusted root it serves through TUF.
func TestRemoteScripts(t *testing.T) {
	sigstore := need(ca.NewVirtualSigstore())
	logs := sigstore.RekorLogs()
	for id, l := range logs {
		l.ID = need(hex.DecodeString(id))
	}
	trusted := need(need(root.NewTrustedRoot(root.TrustedRootMediaType01, sigstore.FulcioCertificateAuthorities(), nil,
		sigstore.TimestampingAuthorities(), logs)).MarshalJSON())

	testscript.Run(t, testscript.Params{
		Dir: "testdata/remote", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			at := func(name string) string { return filepath.Join(env.WorkDir, name) }
			site := httptest.NewUnstartedServer(http.FileServer(http.Dir(at("www"))))
			site.Config.ErrorLog = log.New(io.Discard, "", 0)
			site.StartTLS()
			proxy := httptest.NewServer(tunnelTo(site.Listener.Addr().String()))
			env.Defer(site.Close)
			env.Defer(proxy.Close)
			env.Vars = append(env.Vars, "HOME="+at("home"), "RULITH_SYSTEM="+at("system"), "COSIGN_PASSWORD=",
				"SITE="+site.URL, "TUNNEL="+proxy.URL, "SSL_CERT_FILE="+at("site.pem"))
			files := tufRepository(trusted)
			files["site.pem"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw})
			files["trusted_root.json"], files["home/.profile"] = trusted, nil
			files["other-root.json"] = tufRepository(trusted)["root.json"]
			for name, content := range files {
				_ = os.MkdirAll(filepath.Dir(at(name)), 0o755)
				if err := os.WriteFile(at(name), content, 0o644); err != nil {
					return err
				}
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			// sign IDENTITY MANIFEST BUNDLE; with ! the log's promise is left out.
			"sign": func(ts *testscript.TestScript, unlogged bool, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[2]), keylessBundle(sigstore, args[0], []byte(ts.ReadFile(args[1])), !unlogged), 0o644))
			},
		},
	})
}

// tunnelTo is a proxy that leads to one address, whatever it is asked for.
func tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		server := need(net.Dial("tcp", address))
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client); server.Close() }()
		_, _ = io.Copy(client, server)
	}
}

func keylessBundle(sigstore *ca.VirtualSigstore, identity string, artifact []byte, logged bool) []byte {
	type object = map[string]any
	entity := need(sigstore.Sign(identity, "https://issuer.test", artifact))
	entry := need(entity.TlogEntries())[0].TransparencyLogEntry()
	signed := need(entity.SignatureContent()).MessageSignatureContent()
	material := object{
		"x509CertificateChain":      object{"certificates": []object{{"rawBytes": need(entity.VerificationContent()).Certificate().Raw}}},
		"timestampVerificationData": object{"rfc3161Timestamps": []object{{"signedTimestamp": need(entity.Timestamps())[0]}}},
	}
	if logged {
		material["tlogEntries"] = []object{{
			"logIndex": entry.LogIndex, "logId": object{"keyId": entry.LogId.KeyId}, "integratedTime": entry.IntegratedTime,
			"kindVersion": object{"kind": "hashedrekord", "version": "0.0.1"}, "canonicalizedBody": entry.CanonicalizedBody,
			"inclusionPromise": object{"signedEntryTimestamp": need(sigstore.RekorSignPayload(tlog.RekorPayload{
				LogID: need(sigstore.RekorLogID()), IntegratedTime: entry.IntegratedTime, LogIndex: entry.LogIndex, Body: entry.CanonicalizedBody,
			}))},
		}}
	}
	return need(json.Marshal(object{
		"mediaType": "application/vnd.dev.sigstore.bundle+json;version=0.1", "verificationMaterial": material,
		"messageSignature": object{"messageDigest": object{"algorithm": "SHA2_256", "digest": signed.Digest()}, "signature": signed.Signature()},
	}))
}

func tufRepository(trustedRoot []byte) map[string][]byte {
	public, private, _ := ed25519.GenerateKey(nil)
	signer, tomorrow := need(signature.LoadSigner(private, crypto.Hash(0))), time.Now().Add(24*time.Hour)
	top, targets, snapshot, timestamp := metadata.Root(tomorrow), metadata.Targets(tomorrow), metadata.Snapshot(tomorrow), metadata.Timestamp(tomorrow)
	top.Signed.ConsistentSnapshot = false
	for _, role := range []string{"root", "targets", "snapshot", "timestamp"} {
		need(0, top.Signed.AddKey(need(metadata.KeyFromPublicKey(public)), role))
	}
	targets.Signed.Targets["trusted_root.json"] = need(metadata.TargetFile().FromBytes("trusted_root.json", trustedRoot))
	files := map[string][]byte{"www/tuf/targets/trusted_root.json": trustedRoot}
	for name, role := range map[string]interface {
		Sign(signature.Signer) (*metadata.Signature, error)
		ToBytes(bool) ([]byte, error)
	}{"root.json": top, "www/tuf/targets.json": targets, "www/tuf/snapshot.json": snapshot, "www/tuf/timestamp.json": timestamp} {
		need(role.Sign(signer))
		files[name] = need(role.ToBytes(false))
	}
	return files
}
