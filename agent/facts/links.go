package facts

// Links are the network interfaces that the instance was launched with.
type Links struct{}
