// Package fleet runs what deploy/ holds, in a box: the Ansible role with the
// real ansible-core, and the container recipe's steps without an engine. The
// tests need the build tag systemd, and the role's the tag ansible too.
package fleet
