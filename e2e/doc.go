// Package e2e runs the built rulith as its users do: on a real Node release,
// under a real systemd, through reboots. All its tests but the demo's need root
// and the npm registry, so they are behind the build tag systemd.
package e2e
