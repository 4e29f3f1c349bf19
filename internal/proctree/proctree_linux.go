package proctree

// ownProgram names the running program even after an upgrade has replaced its file.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

func markTree(keeper Identity) { brandOf(keeper).putOn(keeper.PID) }

func endOrphans(keeper Identity) { brandOf(keeper).killAll() }
