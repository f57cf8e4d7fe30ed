package facts

// Disks are the block devices that config may use.
type Disks struct{}
