package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/facts/instancetype"
	"github.com/nodeward/nodeward/agent/plan"
	"github.com/nodeward/nodeward/agent/resource"
)

type renderCmd struct {
	configInput
	InstanceType      string         `required:"" placeholder:"TYPE" help:"The EC2 instance type, such as m5.large."`
	Out               string         `required:"" placeholder:"DIR" help:"The folder that stands for the node's root."`
	ContainerdVersion config.Version `default:"2.1" help:"The release of containerd to write for."`
	InstanceStore     int            `placeholder:"N" help:"The number of instance store disks to plan for."`
}

func (renderCmd) Help() string {
	return `Needs no root, AWS or network. The instance's ID, addresses and name, and every secret, are stand-ins; kubelet's release is 1.34 unless given. Each resource is listed, and faults go to standard error. The exit code is 1 if a node would not boot, and 2 if a source cannot be read.

Example:

    nodeward render user-data.mime --instance-type m5.large --out node/`
}

func (c renderCmd) Run(ctx context.Context) error {
	if len(c.ConfigSource)+len(c.Files) == 0 {
		return errors.New("name the user data to render, as an argument or with --config-source")
	}
	layers, err := c.read(ctx)
	if err != nil {
		return err
	}
	if c.KubeletVersion == (config.Version{}) {
		c.KubeletVersion = config.Version{Major: 1, Minor: 34}
	}
	result := c.load(layers)
	if err := admit(result.Faults); err != nil {
		return err
	}
	if _, known := instancetype.Lookup(c.InstanceType); !known {
		fmt.Fprintf(os.Stderr, "%s is not an instance type that this release knows: a node would ask EC2 for its limits\n", c.InstanceType)
	}
	f := facts.Sample(c.InstanceType, c.KubeletVersion, c.ContainerdVersion)
	f.Lookups = facts.SampleLookups(result.Config)
	for i := range min(c.InstanceStore, 64) {
		f.Disks.InstanceStore = append(f.Disks.InstanceStore, fmt.Sprintf("AWS%017d", i+1))
	}
	p, err := plan.Build(result.Config, f)
	if err != nil {
		return err
	}
	for _, warning := range p.Warnings {
		fmt.Fprintln(os.Stderr, config.Redact(warning, config.Sensitive(result.Config)))
	}
	return c.write(p)
}

func (c renderCmd) write(p resource.Plan) error {
	for _, file := range p.Files {
		path := filepath.Join(c.Out, file.Path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		_ = os.Remove(path) // A file from an earlier run would keep its mode.
		if err := os.WriteFile(path, file.Content, file.Mode); err != nil {
			return err
		}
		fmt.Println("file:" + file.Path)
	}
	for _, r := range p.Resources {
		fmt.Println(r.ID())
	}
	return nil
}
