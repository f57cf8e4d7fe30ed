package resource

import "cmp"

// Plan is everything that a node should have, or one topic's share of it.
type Plan struct {
	Files     []File
	Resources []Resource

	// Socket is where containerd listens.
	Socket string
	// NodeName is the Node's name, once it is known.
	NodeName string
	// Labels are what the Node should carry, from config. Tags add to them.
	Labels map[string]string

	// Waiting says which lookups are missing. While there are any, the plan
	// lacks the parts that need them.
	Waiting []string
	// Warnings are what the plan could not do as asked. They degrade the node.
	Warnings []string
}

// Add takes in another topic's share.
func (p *Plan) Add(part Plan) {
	p.Files = append(p.Files, part.Files...)
	p.Resources = append(p.Resources, part.Resources...)
	p.Waiting = append(p.Waiting, part.Waiting...)
	p.Warnings = append(p.Warnings, part.Warnings...)
	p.Socket = cmp.Or(p.Socket, part.Socket)
	if part.NodeName != "" {
		p.NodeName, p.Labels = part.NodeName, part.Labels
	}
}
