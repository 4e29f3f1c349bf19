package trust

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/theupdateframework/go-tuf/v2/metadata/fetcher"

	"github.com/rulith-dev/rulith/internal/download"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/textfile"
)

// Repository is a TUF repository that publishes a Sigstore trusted root.
type Repository struct {
	URL  string `json:"url"`
	Root string `json:"root,omitempty"` // its first root.json; "" is Sigstore's, which is compiled in
}

// PublicRepository is Sigstore's own.
func PublicRepository() Repository { return Repository{URL: tuf.DefaultMirror} }

// StagingRepository is the one that Sigstore tests with.
func StagingRepository() Repository {
	return Repository{URL: tuf.StagingMirror, Root: string(tuf.StagingRoot())}
}

// NewRepository is a mirror of Sigstore's repository or, with rootFile, another one. Both may be "".
func NewRepository(url, rootFile string) (Repository, error) {
	r := Repository{URL: cmp.Or(url, tuf.DefaultMirror)}
	if rootFile != "" {
		text, err := textfile.Read(rootFile, maxRootBytes)
		if err != nil {
			return r, fault.New(fault.Usage, "cannot read the TUF root: %w", err).Hint("give the repository's root.json")
		}
		r.Root = string(text)
	}
	return r, nil
}

// Refreshed is p with the trusted root that its Repository has now. A pin
// without a Repository is returned as it is. Nothing else here uses the network.
func (p Pin) Refreshed(ctx context.Context) (Pin, error) {
	if p.Kind != Keyless || p.Repository == (Repository{}) {
		return p, nil
	}
	text, err := p.Repository.trustedRoot(ctx)
	if err == nil {
		p.TrustedRoot, err = compactRoot(text)
	}
	if err != nil {
		return Pin{}, fault.New(fault.Failed, "cannot get Sigstore's trusted root from %s: %w", download.Public(p.Repository.URL), err).
			Hint("check the connection, or give the root as a file with --trusted-root")
	}
	return p, nil
}

func (r Repository) trustedRoot(ctx context.Context) ([]byte, error) {
	get := fetcher.NewDefaultFetcher()
	get.SetHTTPClient(boundClient{ctx, &http.Client{Timeout: 30 * time.Second}})
	// No cache: the pin is the only copy, and uninstall leaves nothing behind.
	options := tuf.DefaultOptions().WithRepositoryBaseURL(r.URL).WithDisableLocalCache().WithFetcher(get)
	if r.Root != "" {
		options = options.WithRoot([]byte(r.Root))
	}
	client, err := tuf.New(options)
	if err != nil {
		return nil, err
	}
	return client.GetTarget("trusted_root.json")
}

// boundClient lets Ctrl-C end requests that the library makes without a context.
type boundClient struct {
	ctx    context.Context
	client *http.Client
}

func (c boundClient) Do(r *http.Request) (*http.Response, error) {
	return c.client.Do(r.WithContext(c.ctx))
}
