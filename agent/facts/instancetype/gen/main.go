// Command gen writes the instance table from a release of the VPC CNI.
//
//	go run ./gen VERSION FILE
//
// It reads that module's table as source text, so that neither it nor its
// dependencies enter go.mod.
package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const module = "github.com/aws/amazon-vpc-cni-k8s"

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: gen VERSION FILE")
	}
	if err := generate(module+"@"+os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func generate(release, path string) error {
	download := exec.Command("go", "mod", "download", "-json", release)
	download.Dir, download.Stderr = os.TempDir(), os.Stderr
	answer, err := download.Output()
	if err != nil {
		return fmt.Errorf("downloading %s: %w: %s", release, err, answer)
	}
	var downloaded struct{ Dir string }
	if err := json.Unmarshal(answer, &downloaded); err != nil {
		return err
	}
	source, err := parser.ParseFile(token.NewFileSet(), filepath.Join(downloaded.Dir, "pkg/vpc/vpc_ip_resource_limit.go"), nil, 0)
	if err != nil {
		return err
	}
	types := map[string][]string{}
	for node := range ast.Preorder(source) {
		if entry, ok := node.(*ast.KeyValueExpr); ok && literal(entry.Key) != "" {
			key := limits(fields(entry.Value))
			types[key] = append(types[key], literal(entry.Key))
		}
	}
	if len(types) == 0 {
		return fmt.Errorf("found no instance types in %s", release)
	}
	out := fmt.Appendf(nil, "# Code generated from %s (Apache-2.0, Amazon.com). DO NOT EDIT.\n", release)
	for _, key := range slices.Sorted(maps.Keys(types)) {
		slices.Sort(types[key])
		for some := range slices.Chunk(types[key], 8) {
			out = fmt.Appendf(out, "%s %s ;\n", key, strings.Join(some, " "))
		}
	}
	return os.WriteFile(path, out, 0o644)
}

// limits returns the start of a type's line.
func limits(instance map[string]ast.Expr) string {
	enis := literal(instance["ENILimit"])
	if cards, ok := instance["NetworkCards"].(*ast.CompositeLit); ok {
		for _, element := range cards.Elts {
			card := fields(element)
			if n := literal(card["MaximumNetworkInterfaces"]); n != "" && n != "0" &&
				literal(card["NetworkCardIndex"]) == literal(instance["DefaultNetworkCardIndex"]) {
				enis = n
			}
		}
	}
	hypervisor := "nitro"
	if literal(instance["HypervisorType"]) == "xen" {
		hypervisor = "xen"
	}
	return fmt.Sprintf("%2s %2s %s", enis, literal(instance["IPv4Limit"]), hypervisor)
}

func fields(expr ast.Expr) map[string]ast.Expr {
	found := map[string]ast.Expr{}
	for _, element := range expr.(*ast.CompositeLit).Elts {
		field := element.(*ast.KeyValueExpr)
		found[field.Key.(*ast.Ident).Name] = field.Value
	}
	return found
}

func literal(expr ast.Expr) string {
	if value, ok := expr.(*ast.BasicLit); ok {
		return strings.Trim(value.Value, `"`)
	}
	return ""
}
