package instancetype

import "testing"

func TestLookup(t *testing.T) {
	for name, want := range map[string]Limits{
		"m4.xlarge":    {4, 15, true},
		"m5.large":     {3, 10, false},
		"p4d.24xlarge": {15, 50, false}, // Of four cards.
		"p5.48xlarge":  {2, 50, false},  // Of 32.
		"m5.larg":      {},
		"5.large":      {},
		"nitro":        {},
		"":             {},
	} {
		if got, known := Lookup(name); got != want || known != (want != Limits{}) {
			t.Errorf("Lookup(%q) = %v, %v; want %v", name, got, known, want)
		}
	}
}

func TestVCPUs(t *testing.T) {
	for name, want := range map[string]int{
		"t3.micro": 2, "m6g.medium": 1, "m5.large": 2, "m4.xlarge": 4, "c5.9xlarge": 36, "m7i.metal-24xl": 96, "m5.metal": 0,
	} {
		if got := VCPUs(name); got != want {
			t.Errorf("VCPUs(%q) = %d; want %d", name, got, want)
		}
	}
}
