//go:build unix

package folders

func resolveLinks(path string) (string, error) { return EvalLinks(path) }
