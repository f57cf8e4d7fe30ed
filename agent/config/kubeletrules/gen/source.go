package main

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// gates is what one release's source says.
type gates struct {
	minor int
	// names maps a Go constant to the gate that it stands for.
	names  map[string]string
	states map[string]byte
	needs  map[string][]string
}

func (g *gates) read(folder string) error {
	paths, _ := filepath.Glob(filepath.Join(folder, "*_features.go"))
	var tables []*ast.CompositeLit
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			switch n := node.(type) {
			case *ast.ValueSpec:
				if len(n.Values) == 1 && lastName(n.Type) == "Feature" {
					g.names[n.Names[0].Name] = strings.Trim(types.ExprString(n.Values[0]), `"`)
				}
			case *ast.CompositeLit:
				if table, ok := n.Type.(*ast.MapType); ok && lastName(table.Key) == "Feature" {
					tables = append(tables, n)
				}
			}
		}
	}
	for _, table := range tables {
		for _, row := range table.Elts {
			row := row.(*ast.KeyValueExpr)
			g.readRow(g.name(row.Key), row.Value.(*ast.CompositeLit))
		}
	}
	return nil
}

// readRow takes a gate's spec, its specs by release, or the gates that it needs.
func (g *gates) readRow(name string, row *ast.CompositeLit) {
	for _, element := range row.Elts {
		switch e := element.(type) {
		case *ast.KeyValueExpr:
			g.readSpec(name, row)
		case *ast.CompositeLit:
			g.readSpec(name, e)
		default:
			g.needs[name] = append(g.needs[name], g.name(e))
		}
	}
}

var minorOf = regexp.MustCompile(`"1\.(\d+)"`)

func (g *gates) readSpec(name string, spec *ast.CompositeLit) {
	fields := map[string]string{}
	for _, element := range spec.Elts {
		field := element.(*ast.KeyValueExpr)
		fields[lastName(field.Key)] = types.ExprString(field.Value)
	}
	if match := minorOf.FindStringSubmatch(fields["Version"]); match != nil {
		if since, _ := strconv.Atoi(match[1]); since > g.minor {
			return
		}
	}
	state := "true" // The few defaults that are named constants are true.
	if cmp.Or(fields["Default"], "false") == "false" {
		state = "false"
	}
	if fields["LockToDefault"] == "true" {
		state = strings.ToUpper(state)
	}
	g.states[name] = state[0]
}

func (g *gates) name(constant ast.Expr) string {
	return cmp.Or(g.names[lastName(constant)], lastName(constant))
}

// lastName returns C of C, pkg.C and T(pkg.C).
func lastName(expr ast.Expr) string {
	switch e := expr.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	case *ast.CallExpr:
		return lastName(e.Args[0])
	}
	return ""
}
