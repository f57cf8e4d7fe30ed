package payload

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/userdata"
)

// mime gives each document a part of its own, since nodeadm skips the AgentConfig's.
func (p Payload) mime() ([]byte, error) {
	text, err := config.Dump(p.Config)
	if err != nil {
		return nil, err
	}
	node, agent, hasAgent := strings.Cut(string(text), "\n---\n")
	entities := []string{"Content-Type: " + userdata.NodeConfigType + "\n\n" + node}
	if hasAgent {
		entities = []string{entities[0] + "\n", "Content-Type: " + userdata.AgentConfigType + "\n\n" + agent}
	}
	for _, part := range p.Scripts {
		entities = append(entities, scriptEntity(part))
	}
	// No text can hold its own hash.
	boundary := fmt.Sprintf("nodeward-%.8x", sha256.Sum256([]byte(strings.Join(entities, ""))))
	out := fmt.Appendf(nil, "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"%s\"\n", boundary)
	for _, entity := range entities {
		out = fmt.Appendf(out, "\n--%s\n%s", boundary, entity)
	}
	return fmt.Appendf(out, "\n--%s--\n", boundary), nil
}

// scriptEntity puts all but ASCII in base64, since cloud-init garbles it otherwise.
func scriptEntity(part Part) string {
	if !strings.ContainsFunc(part.Body, func(r rune) bool { return r > unicode.MaxASCII }) {
		return "Content-Type: " + part.Type + "\n\n" + part.Body
	}
	entity := []byte("Content-Type: " + part.Type + "; charset=\"utf-8\"\nContent-Transfer-Encoding: base64\n\n")
	for line := range slices.Chunk([]byte(part.Body), 57) {
		entity = append(base64.StdEncoding.AppendEncode(entity, line), '\n')
	}
	return string(entity)
}
