package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
)

//go:embed web/index.html web/style.css web/*.js
var web embed.FS

// Trusted Types make the browser refuse any string as markup, so that a name
// or a log line stays text even if the script were to slip.
const basePolicy = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

// serveDocument sends the whole page as one document. A separate script or
// style sheet would need the key in its address, and so in the page.
func serveDocument(w http.ResponseWriter, r *http.Request) {
	style := asset("style.css")
	var script string
	for _, name := range []string{"dom.js", "client.js", "dialog.js", "overview.js", "access.js", "advanced.js", "main.js"} {
		script += asset(name)
	}
	var tokens string
	if s := passOf(r).begun; s != nil {
		tokens = s.Change + " " + s.View
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", fmt.Sprintf("%s; connect-src 'self'; img-src data:; script-src %s; style-src %s",
		basePolicy, hashSource(script), hashSource(style)))
	_, _ = io.WriteString(w, strings.NewReplacer("{{style}}", style, "{{script}}", script, "{{session}}", tokens).Replace(asset("index.html")))
}

// A checkout on Windows may have CRLF, which a browser turns into LF before it hashes.
func asset(name string) string {
	text, _ := web.ReadFile("web/" + name)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
