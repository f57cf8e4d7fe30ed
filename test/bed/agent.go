package bed

import (
	"encoding/json"
	"fmt"
	"strings"
)

// WaitState waits until the agent's status has this state and all of the words, and returns it
// as JSON.
func (n *Node) WaitState(t T, state string, words ...string) (status string) {
	t.Helper()
	Eventually(t, n.Patience(), func() error {
		status, _ = n.Try(t, "nodeward status --json 2>/dev/null")
		var got struct{ State string }
		if err := json.Unmarshal([]byte(status), &got); err != nil || got.State != state {
			return fmt.Errorf("the agent is not %s: %s", state, status)
		}
		for _, word := range words {
			if !strings.Contains(status, word) {
				return fmt.Errorf("the agent's status lacks %q: %s", word, status)
			}
		}
		return nil
	})
	return status
}

// Get fetches a path, such as /metrics, from the agent's default address.
func (n *Node) Get(t T, path string) (code, body string) {
	t.Helper()
	out := n.Run(t, "curl -sS -w '%{http_code}' "+Quote("http://127.0.0.1:20280"+path))
	return out[len(out)-3:], out[:len(out)-3]
}
