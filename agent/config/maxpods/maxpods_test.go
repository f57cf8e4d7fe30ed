package maxpods

import (
	"strings"
	"testing"
)

func TestEvaluate(t *testing.T) {
	for expression, want := range map[string]int{
		"((default_enis - 1) * (ips_per_eni - 1)) + 2": 44,
		"max_pods < 30 ? max_pods : 30":                30,
		"double(max_pods) * 0.75":                      43,
		"'17'":                                         17,
	} {
		if got, err := Evaluate(expression, Vars{4, 15, 58}); got != want || err != nil {
			t.Errorf("%s = %d, %v; want %d", expression, got, err, want)
		}
	}
}

func TestCheck(t *testing.T) {
	const ten = "[0,1,2,3,4,5,6,7,8,9]"
	for expression, want := range map[string]string{
		"max_pods - 100":                      "", // Right for large instances.
		"max_pods +":                          "column 11",
		"maxPods":                             "the variables are",
		"max_pods > 3":                        "true or false",
		"max_pods / 0":                        "division by zero",
		"0":                                   "gives 0",
		"2147483648":                          "gives 2147483648",
		"[1]":                                 "not a number",
		strings.Repeat("1+", MaxLength) + "1": "limit",
		strings.Repeat("(", 99) + "1" + strings.Repeat(")", 99):       "recursion",
		"size(" + strings.Repeat(ten+".map(x,", 7) + "x" + "))))))))": "cost limit",
	} {
		err := Check(expression)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("Check(%.40s) = %v; want %q", expression, err, want)
		}
	}
}
