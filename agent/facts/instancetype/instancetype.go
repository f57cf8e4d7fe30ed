// Package instancetype knows the network limits of EC2's instance types, so
// that a boot need not ask EC2.
package instancetype

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"
)

//go:generate go run ./gen v1.23.0 limits.txt

// table has a line for each set of limits: ENIs, addresses per ENI, the
// hypervisor, and then the types that have them, each between spaces.
//
//go:embed limits.txt
var table string

// Limits is what a type allows on its default network card, the only one that
// the VPC CNI gives pods addresses from.
type Limits struct {
	ENIs, IPv4PerENI int
	// Xen marks the types from before Nitro, which cannot be given prefixes.
	Xen bool
}

// Lookup returns the limits of a type such as m5.large.
func Lookup(instanceType string) (limits Limits, known bool) {
	at := strings.Index(table, " "+instanceType+" ")
	if at < 0 || !strings.Contains(instanceType, ".") || strings.ContainsAny(instanceType, " \n") {
		return Limits{}, false
	}
	var hypervisor string
	_, err := fmt.Sscan(table[strings.LastIndexByte(table[:at], '\n')+1:at], &limits.ENIs, &limits.IPv4PerENI, &hypervisor)
	limits.Xen = hypervisor == "xen"
	return limits, err == nil
}

// VCPUs returns the number of vCPUs that a type's size usually stands for, or 0
// if it names none. It is for previews: a node counts its own.
func VCPUs(instanceType string) int {
	family, size, _ := strings.Cut(instanceType, ".")
	switch size {
	case "nano", "micro", "small", "medium":
		if strings.HasPrefix(family, "t3") || strings.HasPrefix(family, "t4") || instanceType == "t2.medium" {
			return 2
		}
		return 1
	case "large":
		return 2
	case "xlarge":
		return 4
	}
	multiple, _, _ := strings.Cut(strings.TrimPrefix(size, "metal-"), "xl")
	n, _ := strconv.Atoi(multiple)
	return 4 * n
}
