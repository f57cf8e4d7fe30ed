package config

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/nodeward/nodeward/agent/config/kubeletrules"
	"github.com/nodeward/nodeward/agent/config/shape"
)

// The kinds of document, and their versions.
const (
	NodeKind        = "NodeConfig"
	NodeAPIVersion  = "node.eks.aws/v1alpha1"
	AgentKind       = "AgentConfig"
	AgentAPIVersion = "nodeward.dev/v1alpha1"
)

// kind describes one kind of document.
type kind struct {
	name, apiVersion string
	document, spec   *shape.Shape
}

var kinds = sync.OnceValues(func() (node, agent *kind) {
	text := &shape.Shape{Kind: shape.String}
	boolean := &shape.Shape{Kind: shape.Bool}
	named := map[string]*shape.Shape{
		"Action":        enum(ActionReport, ActionCordon, ActionDrain),
		"DisabledMount": enum(MountContainerd, MountPodLogs, MountSOCI),
		"DriftPolicy":   enum(Repair, Report, Ignore),
		"Duration":      {Kind: shape.Duration},
		"PodNetwork":    enum(VPCCNI, PrefixDelegation, CustomNetworking, CiliumENI, Overlay),
		"Secret":        {Kind: shape.Union, Fields: map[string]*shape.Shape{"ssm": text, "kms": text, "file": text}},
		"Strategy":      enum(RAID0, RAID10, Mount),

		"cgroups":  enum("v1", "v2"),
		"gates":    {Kind: shape.Struct, Fields: map[string]*shape.Shape{InstanceIDNodeName: boolean, FastImagePull: boolean}},
		"ipFamily": enum("ipv4", "ipv6"),
		"kubelet":  kubeletrules.ConfigShape(),
		"oci":      {Kind: shape.Map, Elem: &shape.Shape{Kind: shape.Any}, Owner: "containerd"},
		"text":     text,
		"toml":     {Kind: shape.String, Appends: true},
	}
	describe := func(name, apiVersion string, t reflect.Type) *kind {
		spec := shape.Of(t, named)
		return &kind{name, apiVersion, &shape.Shape{Kind: shape.Struct, Fields: map[string]*shape.Shape{
			"apiVersion": enum(apiVersion), "kind": enum(name), "metadata": {Kind: shape.Any}, "spec": spec,
		}}, spec}
	}
	return describe(NodeKind, NodeAPIVersion, reflect.TypeFor[NodeSpec]()),
		describe(AgentKind, AgentAPIVersion, reflect.TypeFor[AgentSpec]())
})

func enum[T ~string](values ...T) *shape.Shape {
	s := &shape.Shape{Kind: shape.String}
	for _, v := range values {
		s.Enum = append(s.Enum, string(v))
	}
	return s
}

type home struct{ kind, path string }

// homes maps a field's name to where it belongs.
var homes = sync.OnceValue(func() map[string][]home {
	node, agent := kinds()
	all := map[string][]home{}
	for _, k := range []*kind{node, agent} {
		k.document.Walk("", func(path, name string, _ *shape.Shape) {
			if !strings.HasPrefix(path, "spec.tags.profiles.*.") {
				all[name] = append(all[name], home{k.name, path})
			}
		})
	}
	return all
})

// homesOf says where a misplaced field belongs, unless it has too many homes to help.
func (k *kind) homesOf(name string) (paths []string) {
	for _, h := range homes()[name] {
		if h.kind != k.name {
			h.path += " in a document of kind " + h.kind
		}
		paths = append(paths, h.path)
	}
	slices.Sort(paths)
	if len(paths) > 2 || name == "spec" {
		return nil
	}
	return paths
}

// Schema returns a JSON Schema that takes a document of either kind.
func Schema() []byte {
	node, agent := kinds()
	schema := shape.Schema{Dialect: "http://json-schema.org/draft-07/schema#", Title: "nodeward configuration"}
	for _, k := range []*kind{node, agent} {
		one := k.document.Schema()
		one.Title, one.Type, one.Required = k.name, []string{"object"}, []string{"apiVersion", "kind"}
		schema.OneOf = append(schema.OneOf, one)
	}
	data, _ := json.MarshalIndent(schema, "", "  ") // It holds nothing that JSON cannot.
	return append(data, '\n')
}
