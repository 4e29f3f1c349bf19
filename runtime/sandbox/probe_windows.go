package sandbox

func probe(Policy) Command { return Command{} }
