// Package soak runs the built program with 20 Agents under random kills, changes of
// settings, upgrades and Tool calls, and looks for what that leaks or loses. It
// also shows that an idle supervisor does not wake. It needs Linux.
package soak
