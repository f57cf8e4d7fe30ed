// Package bench measures the built package on real nodes, beside nodeadm where NODEADM names it.
// Each measure is a test, so that -run selects it. None fails on a figure: the table at the end
// is the result.
package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/nodeward/nodeward/test/bed"
)

func TestMain(m *testing.M) {
	bed.Enter(func() int {
		defer printResults()
		return m.Run()
	})
}

var results []string

// report adds a row to the table of results. Cells after the measure are nodeward's figure,
// nodeadm's, and how the two compare.
func report(t *testing.T, measure string, cells ...string) {
	t.Helper()
	t.Logf("%s: %s", measure, strings.Join(cells, " | "))
	row := [4]string{measure}
	copy(row[1:], cells)
	results = append(results, strings.Join(row[:], "\t"))
}

func printResults() {
	if len(results) == 0 {
		return
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\nMedian (lowest to highest, runs)\tnodeward\tnodeadm\tRatio")
	fmt.Fprintln(table, strings.Join(results, "\n"))
	table.Flush()
}
