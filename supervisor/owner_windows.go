package supervisor

// belongsToAnother is only asked by root, and Windows has none.
func belongsToAnother(string) bool { return false }
