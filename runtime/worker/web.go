package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/runtime/webguard"
)

const allowHostsVar = "RULITH_WEB_ALLOW_HOSTS"

func (w *worker) webTool() (tool, error) {
	hosts, err := allowedHosts(w.getenv(allowHostsVar))
	if err != nil {
		return tool{}, fault.From(err).Hint("run %s", w.configHint(allowHostsVar, `"example.com,*.example.org"`))
	}
	fetcher := webguard.Fetcher{AllowHosts: hosts, Getenv: w.getenv}
	return tool{
		Tool: &mcp.Tool{
			Name: "web_fetch", Title: "Fetch a web page", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
			Description: "Get a public http or https URL as text. Local and private addresses are refused.",
			InputSchema: json.RawMessage(`{"type":"object","required":["url"],"additionalProperties":false,"properties":{"url":{"type":"string"}}}`),
		},
		run: func(ctx context.Context, c *call) (*mcp.CallToolResult, error) { return w.webFetch(ctx, c, fetcher) },
	}, nil
}

// allowedHosts reads names with commas or spaces between them. A setting that
// names none is an error, since an empty list would admit every host.
func allowedHosts(setting string) ([]string, error) {
	hosts := strings.FieldsFunc(setting, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if len(hosts) == 0 && strings.TrimSpace(setting) != "" {
		return nil, fault.New(fault.Usage, "%s names no host", allowHostsVar)
	}
	for _, host := range hosts {
		if name := strings.TrimPrefix(host, "*."); name == "" || strings.ContainsAny(name, `/@*?;"'`) || strings.Count(name, ":") == 1 {
			return nil, fault.New(fault.Usage, "%s holds %q, which is not a host name", allowHostsVar, host)
		}
	}
	return hosts, nil
}

func (w *worker) webFetch(ctx context.Context, c *call, fetcher webguard.Fetcher) (*mcp.CallToolResult, error) {
	args, err := decode[struct {
		URL string `json:"url"`
	}](c)
	if err != nil {
		return nil, err
	}
	if args.URL == "" {
		return nil, c.misused(`"url" is missing or empty`)
	}
	done, err := w.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	// A change of isolation does not restart the Worker.
	s, err := settings.Load(w.layout.Settings(w.agent))
	if err != nil {
		return nil, err
	}
	if s.Isolation.Network == settings.NoNetwork {
		return nil, fault.New(fault.Refused, "refused: Agent %s has no network, since its isolation.network is none", w.agent).
			Hint("remove isolation.network from %s", w.layout.Settings(w.agent))
	}
	page, err := fetcher.Fetch(ctx, args.URL)
	if err != nil {
		return nil, err
	}
	return pageResult(page)
}

func pageResult(page webguard.Page) (*mcp.CallToolResult, error) {
	text := fmt.Sprintf("[%d %s %s]\n%s", page.Status, page.ContentType, page.URL, page.Text)
	if page.Truncated {
		text += "\n[the rest was left out]"
	}
	if page.Status >= http.StatusBadRequest {
		return textResult(text), fault.New(fault.Failed, "the server answered %d %s", page.Status, http.StatusText(page.Status))
	}
	return textResult(text), nil
}
