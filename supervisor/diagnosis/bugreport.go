package diagnosis

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/jsondoc"
	"github.com/rulith-dev/rulith/internal/logfile"
	"github.com/rulith-dev/rulith/internal/redact"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/runtime/worker/audit"
	"github.com/rulith-dev/rulith/supervisor/control"
)

const (
	reportFormat = "rulith-report/1"
	reportLines  = 2000
	reportCalls  = 200
	// A shorter value would blank out ordinary words of the log.
	shortestHidden = 8
)

// BugReport is an archive for somebody else to read.
type BugReport struct {
	Layout  folders.Layout
	Version string // of this program
	LogName string
	Report  Report
}

type page struct{ name, text string }

// ArchiveKind is what a report of that name is: ".zip" or, under any other name, ".tar.gz".
func ArchiveKind(path string) string {
	if strings.EqualFold(filepath.Ext(path), ".zip") {
		return ".zip"
	}
	return ".tar.gz"
}

// Write saves it as the ArchiveKind of path. Settings appear
// by name alone, and their values are taken out of all the rest, whether or not
// they look like secrets.
func (b BugReport) Write(ctx context.Context, path string) error {
	if folders.Within(folders.Real(path), folders.Real(b.Layout.Home)) {
		return fault.New(fault.Usage, "%s lies in the credential folder", path).Hint("name a file outside it")
	}
	secrets := &redact.Secrets{}
	pages := append(b.settingsPages(secrets), b.statePages(ctx)...)
	secrets.AddFrom(os.Environ())
	for i := range pages {
		pages[i].text = secrets.Clear(pages[i].text)
	}
	pack := packTar
	if ArchiveKind(path) == ".zip" {
		pack = packZip
	}
	var archive bytes.Buffer
	if err := pack(&archive, pages); err != nil {
		return err
	}
	if err := atomicfile.Write(path, archive.Bytes(), 0o600); err != nil {
		return fault.From(err).Hint("name a file in a folder that exists and has room")
	}
	return nil
}

func (b BugReport) settingsPages(secrets *redact.Secrets) (pages []page) {
	agents, _ := settings.Agents(b.Layout) // the diagnosis says what cannot be read
	for _, agent := range agents {
		s, _ := settings.Load(b.Layout.Settings(agent))
		secrets.Add(s.Secrets()...)
		entries, _ := settings.List(b.Layout.Settings(agent))
		var text strings.Builder
		for _, entry := range entries {
			value, key := entry.Text(), strings.ToLower(entry.Key)
			if key != "format" && key != "roles" && entry.Value.Kind != jsondoc.Bool && key != "isolation.network" && value != "" {
				hideAll(secrets, entry.Value)
				value = "(set)"
			}
			fmt.Fprintf(&text, "%s = %s\n", entry.Key, value)
		}
		pages = append(pages, page{"settings/" + agent + ".txt", text.String()})
	}
	return pages
}

func hideAll(secrets *redact.Secrets, v *jsondoc.Value) {
	if len(v.Text) >= shortestHidden {
		secrets.Add(v.Text)
	}
	for _, item := range v.Items {
		hideAll(secrets, item)
	}
	for _, m := range v.Members {
		hideAll(secrets, m.Value)
	}
}

func (b BugReport) statePages(ctx context.Context) []page {
	l := b.Layout
	status, _ := control.Report(ctx, l) // the status says why it is down
	calls, _ := audit.Recent(l, reportCalls)
	entries, err := logfile.Tail(l.Logs(), b.LogName, reportLines, nil)
	var log strings.Builder
	for _, entry := range entries {
		fmt.Fprintln(&log, entry)
	}
	if err != nil {
		fmt.Fprintln(&log, err)
	}
	return []page{
		{"about.txt", fmt.Sprintf("%s\nrulith %s, %s/%s, %s\n", reportFormat, b.Version, runtime.GOOS, runtime.GOARCH, runtime.Version())},
		jsonPage("doctor.json", b.Report), jsonPage("status.json", status), jsonPage("calls.json", calls),
		{"log.txt", log.String()},
	}
}

func jsonPage[T any](name string, content T) page {
	text, err := json.MarshalIndent(content, "", "  ")
	if err != nil {
		return page{name, err.Error()}
	}
	return page{name, string(text) + "\n"}
}

const reportFolder = "rulith-report/"

func packTar(w io.Writer, pages []page) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, p := range pages {
		if err := archive.WriteHeader(&tar.Header{Name: reportFolder + p.name, Mode: 0o600, Size: int64(len(p.text)), ModTime: time.Now()}); err != nil {
			return err
		}
		if _, err := io.WriteString(archive, p.text); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func packZip(w io.Writer, pages []page) error {
	archive := zip.NewWriter(w)
	for _, p := range pages {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: reportFolder + p.name, Method: zip.Deflate, Modified: time.Now()})
		if err != nil {
			return err
		}
		if _, err := io.WriteString(file, p.text); err != nil {
			return err
		}
	}
	return archive.Close()
}
