package sandbox

import (
	"path/filepath"
	"slices"
	"strings"
)

// withCaches points build tools at the tool folder, since they cannot write
// the home. HOME itself stays, for git's identity and for installed toolchains.
// Each tool makes its own folder: Rulith never touches what lies in there.
func withCaches(env []string, toolFolder string) []string {
	for _, cache := range [][2]string{
		{"XDG_CACHE_HOME", "cache"},
		{"XDG_STATE_HOME", "state"},
		{"GOPATH", "go"},
		{"GOMODCACHE", "go/pkg/mod"},
		{"GOCACHE", "cache/go-build"},
		{"npm_config_cache", "cache/npm"},
		{"YARN_CACHE_FOLDER", "cache/yarn"},
		{"YARN_GLOBAL_FOLDER", "yarn"},
		{"BUN_INSTALL_CACHE_DIR", "cache/bun"},
		{"COREPACK_HOME", "cache/corepack"},
		{"PIP_CACHE_DIR", "cache/pip"},
		{"UV_CACHE_DIR", "cache/uv"},
		{"CARGO_HOME", "cargo"},
		{"GRADLE_USER_HOME", "gradle"},
		{"NUGET_PACKAGES", "nuget"},
		{"CCACHE_DIR", "cache/ccache"},
	} {
		env = setVariable(env, cache[0], filepath.Join(toolFolder, cache[1]))
	}
	return env
}

// setVariable replaces name in every letter case, as npm and Windows read it.
func setVariable(env []string, name, value string) []string {
	return append(dropVariables(env, name), name+"="+value)
}

func dropVariables(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		have, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(have, name) })
	})
}

// npmSettings is what a hidden .npmrc may still show: where packages come
// from, so that a company's mirror keeps working, and nothing that logs in.
func npmSettings(npmrc string) string {
	var kept strings.Builder
	for line := range strings.Lines(npmrc) {
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		scoped := strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry")
		known := slices.Contains([]string{"registry", "proxy", "https-proxy", "noproxy", "cafile", "strict-ssl", "ignore-scripts"}, key)
		if (scoped || known) && !strings.ContainsAny(value, "@?") {
			kept.WriteString(key + "=" + value + "\n")
		}
	}
	return kept.String()
}
