package metrics

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	docs       = "../../docs/metrics.md"
	monitoring = "../../packaging/monitoring/"
	metricName = `nodeward_[a-z_]+`
)

func TestDocsHaveEveryMetricAndAlert(t *testing.T) {
	text := read(t, docs)
	for _, series := range find(`(?m)^nodeward_\S+`, scrape(troubled())) {
		name := find(metricName, series)[0]
		row := strings.Join(find("(?m)^\\| `"+name+"` .*", text), "")
		for _, word := range find(`[\w-]+`, series) {
			if !strings.Contains(row, "`"+word+"`") && name != "nodeward_build_info" || row == "" {
				t.Errorf("the row of %s in %s lacks `%s`", name, docs, word)
			}
		}
	}
	const alertName = `Nodeward[A-Z]\w+`
	alerts := find(alertName, read(t, monitoring+"alerts.yaml"))
	for _, path := range []string{docs, monitoring + "alerts_test.yaml"} {
		if got := slices.Compact(find(alertName, read(t, path))); !slices.Equal(got, alerts) {
			t.Errorf("%s has the alerts %q, want %q", path, got, alerts)
		}
	}
}

// TestEverySelectorFindsASeries catches a misspelt name, label or value, which Prometheus takes for no data.
func TestEverySelectorFindsASeries(t *testing.T) {
	all := scrape(troubled())
	matcher := regexp.MustCompile(`(\w+)(?:=~|!~|!=|=)"([^"]*)"`)
	for _, path := range []string{docs, monitoring + "alerts.yaml", monitoring + "dashboard.json"} {
		for _, selector := range find(metricName+`(\{.*?\})?`, strings.ReplaceAll(read(t, path), `\"`, `"`)) {
			series := strings.Join(find(`(?m)^`+find(metricName, selector)[0]+`[{ ].*`, all), "\n")
			if series == "" {
				t.Errorf("%s: there is no %s", path, selector)
			}
			for _, match := range matcher.FindAllStringSubmatch(selector, -1) {
				for value := range strings.SplitSeq(match[2], "|") {
					if match[1] != "instance" && !strings.Contains(series, match[1]+`="`+value+`"`) {
						t.Errorf("%s: %s: no series has %s=%q", path, selector, match[1], value)
					}
				}
			}
		}
	}
}
