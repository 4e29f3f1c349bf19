package hidden

import (
	"path/filepath"
	"strings"
)

// Where programs keep secrets below the home folder. A folder is named whole
// unless builds need the rest of it.
const (
	everywhere = `
		.ssh .gnupg .password-store .age .pki .mcp-auth
		.aws .azure .boto .s3cfg .oci .aliyun .databrickscfg .vault-token .terraformrc .terraform.d/credentials.tfrc.json
		.pulumi/credentials.json .fly .wrangler .kube .minikube .docker .dockercfg
		.git-credentials .git-credential-cache .gcm .netrc .subversion/auth
		.npmrc .yarnrc.yml .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml .composer/auth.json
		.m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties .nuget/NuGet/NuGet.Config
		.cache/huggingface/token .cache/huggingface/stored_tokens .pgpass .my.cnf .mylogin.cnf .Xauthority .ICEauthority
		.claude .claude.json .codex .gemini
		.history .sh_history .bash_history .zsh_history .zhistory .zsh_sessions .bash_sessions .python_history
		.node_repl_history .psql_history .mysql_history .sqlite_history .rediscli_history`
	belowConfig = `
		gcloud doctl hcloud op rclone sops age helm containers/auth.json gh hub glab-cli git/credentials github-copilot
		composer/auth.json pypoetry/auth.toml pnpm/rc configstore`
	belowData = `
		keyrings kwalletd pki python_keyring gem/credentials uv/credentials fish/fish_history atuin`

	onLinux            = `.mozilla .thunderbird .librewolf .var/app snap .gnome2/keyrings .kde/share/apps/kwallet`
	belowConfigOnLinux = `
		mozilla google-chrome google-chrome-beta google-chrome-unstable chromium BraveSoftware microsoft-edge vivaldi opera
		1Password Bitwarden Signal Slack discord Code/User/globalStorage`
)

func macFolders() []string {
	list := []string{
		"Library/Keychains", "Library/Cookies", "Library/HTTPStorages", "Library/Safari", "Library/Containers/com.apple.Safari",
		"Library/Mail", "Library/Messages", "Library/Thunderbird", "Library/Preferences/helm", "Library/Preferences/pnpm/rc",
	}
	for _, app := range []string{
		"Google/Chrome", "Chromium", "BraveSoftware", "Microsoft Edge", "Vivaldi", "com.operasoftware.Opera", "Arc", "Firefox",
		"1Password", "Bitwarden", "Signal", "Slack", "discord", "sops", "Code/User/globalStorage", "doctl", "pypoetry/auth.toml",
	} {
		list = append(list, "Library/Application Support/"+app)
	}
	return list
}

// Variables that move a secret somewhere else. After the colon stands what is
// secret in the folder that the variable names, if not all of it.
const movedBy = `
	GNUPGHOME PASSWORD_STORE_DIR SOPS_AGE_KEY_FILE AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE
	AZURE_CONFIG_DIR CLOUDSDK_CONFIG GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG DOCKER_CONFIG DOCKER_CERT_PATH REGISTRY_AUTH_FILE
	GH_CONFIG_DIR NETRC NPM_CONFIG_USERCONFIG npm_config_userconfig PGPASSFILE XAUTHORITY HISTFILE
	CARGO_HOME:credentials.toml CARGO_HOME:credentials ZDOTDIR:.zsh_history`

// catalog is where secrets may lie, whether they do or not.
func catalog(goos, home string, getenv func(string) string) []string {
	var paths []string
	add := func(base string, names []string) {
		if filepath.IsAbs(base) {
			for _, name := range names {
				paths = append(paths, filepath.Join(base, name))
			}
		}
	}
	config := strings.Fields(belowConfig)
	add(home, strings.Fields(everywhere))
	switch goos {
	case "linux":
		add(home, strings.Fields(onLinux))
		config = append(config, strings.Fields(belowConfigOnLinux)...)
	case "darwin":
		add(home, macFolders())
	}
	add(filepath.Join(home, ".config"), config)
	add(getenv("XDG_CONFIG_HOME"), config)
	add(filepath.Join(home, ".local", "share"), strings.Fields(belowData))
	add(getenv("XDG_DATA_HOME"), strings.Fields(belowData))
	for entry := range strings.FieldsSeq(movedBy) {
		variable, name, _ := strings.Cut(entry, ":")
		for _, base := range filepath.SplitList(getenv(variable)) {
			add(base, []string{name})
		}
	}
	return paths
}

// rootsOwn is what a command of root's could read as the files' owner, even without capabilities.
func rootsOwn() []string {
	return strings.Fields(`/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssl/private /etc/krb5.keytab /etc/kubernetes
		/etc/ssh/ssh_host_rsa_key /etc/ssh/ssh_host_ecdsa_key /etc/ssh/ssh_host_ed25519_key
		/etc/wireguard /etc/NetworkManager/system-connections /etc/apt/auth.conf /etc/apt/auth.conf.d`)
}
