package agent

import (
	"slices"
	"sync"

	"github.com/nodeward/nodeward/agent/config"
)

// maxSecrets bounds those that are remembered, however often they are rotated.
const maxSecrets = 4096

// Secrets are the texts that no output may hold. A daemon's last words or a
// proxy's error can quote one. It is safe for concurrent use.
type Secrets struct {
	mu    sync.Mutex
	texts []string
}

// Add takes in secrets.
func (s *Secrets) Add(texts ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fresh := make(map[string]bool, len(texts))
	for _, text := range texts {
		fresh[text] = true
	}
	s.texts = append(slices.DeleteFunc(s.texts, func(text string) bool { return fresh[text] }), texts...)
	s.texts = s.texts[max(0, len(s.texts)-max(maxSecrets, len(texts))):]
}

// Hide returns text without any of the secrets.
func (s *Secrets) Hide(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if text == "" || len(s.texts) == 0 {
		return text
	}
	return config.Redact(text, s.texts)
}
