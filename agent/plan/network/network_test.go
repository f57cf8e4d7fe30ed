package network

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/resource"
)

func link(mac string, card, device int, addresses ...string) facts.Link {
	link := facts.Link{MAC: mac, Card: card, Device: device}
	for _, address := range addresses {
		link.Addresses = append(link.Addresses, netip.MustParsePrefix(address))
	}
	return link
}

// describe lists the plan's routes and rules, much as ip does.
func describe(plan resource.Plan) (lines []string) {
	for _, r := range plan.Resources {
		link, _ := r.(resource.Link)
		for _, route := range link.Routes {
			line := fmt.Sprint(link.MAC, " ", route.To)
			if route.Via.IsValid() {
				line += " via " + route.Via.String()
			}
			lines = append(lines, fmt.Sprint(line, map[bool]string{true: " metric ", false: " table "}[route.Main], link.Table))
		}
		for _, rule := range link.Rules {
			line := "from " + rule.From.String()
			if rule.To.IsValid() {
				line += " to " + rule.To.String()
			}
			lines = append(lines, fmt.Sprint(line, " lookup ", link.Table))
		}
	}
	return lines
}

func TestOneCardCostsKubeletNothing(t *testing.T) {
	plan := Plan(facts.Links{Primary: link("0e:00:00:00:00:1a", 0, 0)})
	if len(plan.Resources) != 1 || len(plan.Resources[0].When().Blocks) > 0 {
		t.Errorf("got %+v", plan.Resources)
	}
	if got := string(plan.Files[0].Content); !strings.Contains(got, "=!ID_NET_NAME_MAC=*0e000000001a\n") {
		t.Errorf("the primary is not excepted:\n%s", got)
	}
	if plan := Plan(facts.Links{}); plan.Files != nil || plan.Resources != nil {
		t.Errorf("a machine with no card gets %+v", plan)
	}
}

func TestRoutesAndRules(t *testing.T) {
	got := describe(Plan(facts.Links{
		Crowded: true,
		Primary: link("a", 0, 0, "10.0.0.5/24"),
		Secondary: []facts.Link{
			link("b", 0, 1, "10.0.0.6/24"),
			link("c", 3, 1, "10.0.9.200/25"),
			link("d", 4, 2, "2001:db8::7/64"),
			link("efa-only", 5, 0),
		},
	}))
	want := []string{
		"b 10.0.0.0/24 table 10001", "b 0.0.0.0/0 via 10.0.0.1 table 10001",
		"b 10.0.0.0/24 metric 10001", "b 0.0.0.0/0 via 10.0.0.1 metric 10001",
		"from 10.0.0.6 lookup 10001",
		"c 10.0.9.128/25 table 10301", "c 0.0.0.0/0 via 10.0.9.129 table 10301",
		"c 10.0.9.128/25 metric 10301", "c 0.0.0.0/0 via 10.0.9.129 metric 10301",
		"from 10.0.9.200 lookup 10301",
		"d 2001:db8::/64 table 10402", "d ::/0 via fe80:ec2::1 table 10402",
		"d 2001:db8::/64 metric 10402", "d ::/0 via fe80:ec2::1 metric 10402",
		"from 2001:db8::7 lookup 10402",
		"a 0.0.0.0/0 via 10.0.0.1 table 10000", "from 10.0.0.5 to 10.0.9.128/25 lookup 10000",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
