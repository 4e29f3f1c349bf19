//go:build unenforced

package winsec

// Enforced is false only in this build, which lets tests under Wine get past
// folders that Wine cannot protect. Isolated commands are refused all the same.
const Enforced = false
