package systemd

import (
	"testing"
)

func TestLastWords(t *testing.T) {
	const started, exited = "Started kubelet.service - kubelet.\n", "kubelet.service: Main process exited, code=exited, status=1/FAILURE\nkubelet.service: Failed with result 'exit-code'.\n"
	for name, c := range map[string]struct{ journal, want string }{
		"an error before more chatter":  {started + "E0102 1 run.go:72] no such key\nI0102 bye\n" + exited, "E0102 1 run.go:72] no such key"},
		"not an earlier run's":          {started + "E0102 old\n" + exited + started + "out of luck\n" + exited, "out of luck"},
		"the next run has said nothing": {started + "E0102 why\n" + exited + started, "E0102 why"},
		"only systemd spoke":            {started + exited, "Main process exited, code=exited, status=1/FAILURE"},
		"nothing":                       {},
	} {
		if got := lastWords(c.journal, "kubelet.service"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
