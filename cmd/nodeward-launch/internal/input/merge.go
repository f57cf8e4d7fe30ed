package input

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/bootstrap"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/eksctl"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/payload"
)

// Config merges the files, in their order, for a node of a group, which is the
// zero Group where there is no ClusterConfig. It refuses any fault, as config
// check does, but for cluster details that are missing.
func (f *Files) Config(g eksctl.Group, kubelet config.Version) (config.Config, error) {
	var base, settings []eksctl.Setting
	if f.Cluster != nil {
		var err error
		if settings, err = f.Cluster.GroupSettings(g); err != nil {
			return config.Config{}, err
		}
		// These go under all else: a NodeConfig's name and CIDR belong with its endpoint.
		base = f.Cluster.Settings()
	}
	origins := map[string]eksctl.Setting{}
	layers := func(settings []eksctl.Setting) (layers []config.Layer) {
		for _, s := range settings {
			name := fmt.Sprint("\x00", len(origins)) // No file has this name.
			origins[name], layers = s, append(layers, config.Layer{Name: name, Data: s.Document})
		}
		return layers
	}
	result := config.Load(slices.Concat(layers(base), f.before.layers, layers(settings), f.after.layers), config.Options{Fragment: true, Kubelet: kubelet})
	for i := range result.Faults {
		fault := &result.Faults[i]
		origin, ok := origins[fault.Source]
		if !ok {
			continue
		}
		if strings.HasSuffix(origin.Field, ".overrideBootstrapCommand") {
			origin.Line += fault.Line // The text of a block starts below its key.
			origin.Field = strings.TrimSuffix(origin.Field+": "+fault.Field, ": ")
		} else if _, inner, ok := strings.Cut(fault.Field, "spec.kubelet.config."); ok {
			if outer, _, ok := strings.Cut(origin.Field, ".kubeletExtraConfig."); ok {
				origin.Field = outer + ".kubeletExtraConfig." + inner
			}
		}
		fault.Source, fault.Line, fault.Field = origin.Source, origin.Line, origin.Field
	}
	var scripts []config.Layer
	for i, script := range f.Scripts(g, result.Config.Node.Cluster) {
		scripts = append(scripts, config.Layer{Name: fmt.Sprint("script ", i+1), Data: []byte(script.Body)})
	}
	return result.Config, append(result.Faults, bootstrap.CheckScripts(scripts, config.Options{Kubelet: kubelet})...).Err()
}

// Scripts returns all that cloud-init is to act on, in the files' order.
func (f *Files) Scripts(g eksctl.Group, details config.Cluster) []payload.Part {
	scripts := slices.Clone(f.before.scripts)
	if f.Cluster != nil {
		for _, script := range f.Cluster.Scripts(g, details) {
			scripts = append(scripts, payload.NewPart("", script))
		}
	}
	return append(scripts, f.after.scripts...)
}

// Details returns as much of the cluster's details as the files give.
func (f *Files) Details() config.Cluster {
	details := config.Load(slices.Concat(f.before.layers, f.after.layers), config.Options{Fragment: true}).Config.Node.Cluster
	if f.Cluster != nil {
		details.Name = cmp.Or(details.Name, f.Cluster.Metadata.Name)
	}
	return details
}

// Region returns the ClusterConfig's region, if any.
func (f *Files) Region() string {
	if f.Cluster == nil {
		return ""
	}
	return f.Cluster.Metadata.Region
}

// Version returns the ClusterConfig's release of Kubernetes. It is unknown for
// words such as "latest".
func (f *Files) Version() (version config.Version) {
	if f.Cluster != nil {
		version, _ = config.ParseVersion(f.Cluster.Metadata.Version)
	}
	return version
}

// Group returns the group of this name. With no ClusterConfig it is the zero Group.
func (f *Files) Group(name string) (eksctl.Group, error) {
	switch {
	case f.Cluster != nil:
		return f.Cluster.Group(name)
	case name != "":
		return eksctl.Group{}, fmt.Errorf("--nodegroup %s needs an eksctl ClusterConfig among the files", name)
	}
	return eksctl.Group{}, nil
}
