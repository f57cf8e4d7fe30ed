package resource

// Daemon is containerd or kubelet: a unit that counts as up only when it
// answers. Its ID is UnitID(Name). Plans leave the two daemons out: the loop
// adds them, kubelet only to a plan that is not Waiting. A resource that must
// come before one names it in Blocks, and one that must come after, in Needs.
type Daemon struct {
	Order
	Name string
}
