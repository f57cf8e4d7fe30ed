// Package kubeletrules knows what kubelet 1.30 to 1.37 accepts: its config's
// fields, its flags, the values it dies of, and its rules for labels and taints.
// A release is named by its minor number, and 0 stands for any of them.
package kubeletrules

import (
	_ "embed"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/nodeward/nodeward/agent/config/shape"
)

// The releases that the tables cover.
const (
	Oldest = 30
	Newest = 37
)

// fieldTable has a line for each field of KubeletConfiguration: its path, its
// type and, if later than Oldest, its first release. A test holds it to
// kubelet's own types, which would add megabytes to the binary.
//
//go:embed fields.txt
var fieldTable string

// ConfigShape describes KubeletConfiguration. Callers must not change it.
var ConfigShape = sync.OnceValue(func() *shape.Shape {
	root := &shape.Shape{Owner: "kubelet"}
	for line := range strings.Lines(fieldTable) {
		columns := append(strings.Fields(line), "0")
		since, _ := strconv.Atoi(columns[2])
		s := root
		for step := range strings.SplitSeq(columns[0], ".") {
			s = descend(s, step, since)
		}
		setType(s, columns[1])
	}
	root.Fields["registerWithTaints"].Appends = true
	return root
})

func descend(s *shape.Shape, step string, since int) *shape.Shape {
	if step == "*" || step == "[]" {
		s.Kind = shape.Map
		if step == "[]" {
			s.Kind = shape.List
		}
		if s.Elem == nil {
			s.Elem = &shape.Shape{}
		}
		return s.Elem
	}
	if s.Fields == nil {
		s.Kind, s.Fields = shape.Struct, map[string]*shape.Shape{}
	}
	if s.Fields[step] == nil {
		s.Fields[step] = &shape.Shape{Since: since}
	}
	return s.Fields[step]
}

func setType(s *shape.Shape, name string) {
	switch name {
	case "string", "quantity":
		s.Kind = shape.String
	case "bool":
		s.Kind = shape.Bool
	case "duration":
		s.Kind, s.Min = shape.Duration, math.MinInt64
	case "float64":
		s.Kind = shape.Float
	case "int32":
		s.Kind, s.Min, s.Max = shape.Int, math.MinInt32, math.MaxInt32
	case "uint32":
		s.Kind, s.Max = shape.Int, math.MaxUint32
	case "int64":
		s.Kind, s.Min, s.Max = shape.Int, math.MinInt64, math.MaxInt64
	default:
		s.Kind = shape.Any
	}
}
