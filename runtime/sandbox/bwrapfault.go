package sandbox

import (
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
)

func missingBwrap() error {
	return fault.New(fault.Refused, "commands cannot be isolated, because bubblewrap (bwrap) is not installed").
		Hint("run `sudo apt install bubblewrap`; with dnf, pacman, zypper or apk the package has the same name")
}

// explainBwrap turns what a failed bwrap said into its cause and its fix.
// restricted is Ubuntu's kernel.apparmor_restrict_unprivileged_userns.
func explainBwrap(bwrap, said string, restricted bool) *fault.Error {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(said, phrase) })
	}
	noNamespace := says("new namespace", "namespace failed", "setting up uid map", "Failed to make / slave")
	var err *fault.Error
	switch {
	case says("setting up uid map: Permission denied"), restricted && (noNamespace || says("RTM_NEWADDR")):
		err = fault.New(fault.Refused, "commands cannot be isolated, because AppArmor does not let bwrap use user namespaces").
			Hint("give bwrap a profile: `echo 'abi <abi/4.0>, profile bwrap %s flags=(unconfined) { userns, }' | "+
				"sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`", bwrap)
	case says("mount proc", "mounting proc", "Mounting proc"):
		err = fault.New(fault.Refused, "commands cannot be isolated, because this container does not let bwrap mount /proc").
			Hint("start the container with `--security-opt systempaths=unconfined` (Docker), " +
				"`--security-opt unmask=ALL` (Podman) or `procMount: Unmasked` (Kubernetes)")
	case noNamespace:
		err = fault.New(fault.Refused, "commands cannot be isolated, because this account may not create user namespaces").
			Hint("run `sudo sysctl user.max_user_namespaces=15000`, and on older Debian `sudo sysctl kernel.unprivileged_userns_clone=1`").
			Hint("in a container, start it with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined`")
	case says("Can't mkdir parents") && says("Permission denied"):
		err = fault.New(fault.Refused, "commands cannot be isolated, because bwrap may not list a folder on the way to this path").
			Hint("`namei -l PATH` shows which; let this account list it: `sudo setfacl -m u:$USER:rx FOLDER`")
	case says("Unknown option"):
		err = fault.New(fault.Refused, "commands cannot be isolated, because %s is too old", bwrap).Hint("install bubblewrap 0.5 or newer")
	default:
		err = fault.New(fault.Refused, "commands cannot be isolated, because %s could not set up the sandbox", bwrap).
			Hint("mend what it names, or install bubblewrap again; then run `rulith doctor`")
	}
	for line := range strings.Lines(strings.TrimSpace(said)) {
		err.Detail(strings.TrimSpace(line))
	}
	return err
}
