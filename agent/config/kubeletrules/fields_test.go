package kubeletrules

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/kubelet/config/v1beta1"
)

func TestFieldTableIsKubeletsType(t *testing.T) {
	var got []string
	for line := range strings.Lines(fieldTable) {
		got = append(got, strings.Join(strings.Fields(line)[:2], " "))
	}
	want := describe(reflect.TypeFor[v1beta1.KubeletConfiguration](), "")
	for _, line := range slices.Concat(got, want) {
		if slices.Contains(got, line) != slices.Contains(want, line) {
			t.Errorf("%q: in fields.txt %v, in kubelet %v", line, slices.Contains(got, line), slices.Contains(want, line))
		}
	}
}

func describe(t reflect.Type, path string) (lines []string) {
	special := map[string]string{"Duration": "duration", "Quantity": "quantity", "QuantityValue": "quantity", "Time": "string", "TimeOrMetaDuration": "any"}
	if name, ok := special[t.Name()]; ok {
		return []string{path[1:] + " " + name}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem(), path)
	case reflect.Slice:
		return describe(t.Elem(), path+".[]")
	case reflect.Map:
		return describe(t.Elem(), path+".*")
	case reflect.Struct:
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			lines = append(lines, describe(field.Type, strings.TrimSuffix(path+"."+name, "."))...)
		}
		return lines
	}
	return []string{path[1:] + " " + t.Kind().String()}
}

func TestTablesAgree(t *testing.T) {
	for name, flag := range knownFlags() {
		field := ConfigShape()
		for step := range strings.SplitSeq(flag.field, ".") {
			field = field.Fields[step]
		}
		if flag.field != "" && field == nil {
			t.Errorf("--%s overrides %s, which is no field", name, flag.field)
		}
	}
	for line := range strings.Lines(gateTable) {
		if states := strings.Fields(line)[1]; len(states) != Newest-Oldest+1 || strings.Trim(states, "-tfTF") != "" {
			t.Errorf("%q lacks a letter for each release", line)
		}
	}
}
