package secret

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/payload"
)

// kmsLimit is the most that KMS encrypts in one piece.
const kmsLimit = 4096

// Plain is a secret that stands in a payload as plain text.
type Plain struct {
	where string
	// remedy is for a secret that KMS cannot seal. One that it can has a slot.
	remedy string
	slot   *config.Secret
}

// Find returns p's plain secrets, in a fixed order.
func Find(p *payload.Payload) (found []Plain) {
	const useSource = "move it to an SSM SecureString that spec.sources lists"
	const useFile = "have it read a file of host.files with mode 0600"
	c := &p.Config
	for _, host := range slices.Sorted(maps.Keys(c.Agent.Registries)) {
		if auth := c.Agent.Registries[host].Auth; auth != nil && auth.Password.Literal != "" {
			found = append(found, sealable("the password of the registry "+host, &auth.Password))
		}
	}
	for i, f := range c.Agent.Host.Files {
		private := isSensitive(config.Config{Agent: config.AgentSpec{Host: config.Host{Files: []config.File{f}}}})
		switch where := "the file " + f.Path; {
		case private && f.Mode == "0600":
			found = append(found, sealable(where, &c.Agent.Host.Files[i].Content))
		case private || len(inText(f.Content.Literal)) > 0:
			found = append(found, Plain{where: where, remedy: `give it the mode "0600", and use --kms-key`})
		}
	}
	for _, service := range slices.Sorted(maps.Keys(c.Node.Instance.Environment)) {
		variables := c.Node.Instance.Environment[service]
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			one := config.Instance{Environment: map[string]map[string]string{service: {name: variables[name]}}}
			if isSensitive(config.Config{Node: config.NodeSpec{Instance: one}}) {
				found = append(found, Plain{where: "instance.environment." + service + "." + name, remedy: useSource})
			}
		}
	}
	if isSensitive(config.Config{Node: config.NodeSpec{Containerd: c.Node.Containerd}, Agent: config.AgentSpec{Tags: c.Agent.Tags}}) {
		found = append(found, Plain{where: "containerd.config", remedy: "move the login to spec.registries, and use --kms-key"})
	}
	all := scripts(c)
	for i := range p.Scripts {
		all = append(all, script{fmt.Sprint("script ", i+1), &p.Scripts[i].Body})
		found = append(found, inCloudConfig(p.Scripts[i].Body)...)
	}
	for _, s := range all {
		if spans := inText(*s.text); len(spans) > 0 {
			line := 1 + strings.Count((*s.text)[:spans[0][0]], "\n")
			found = append(found, Plain{where: fmt.Sprintf("line %d of %s", line, s.field), remedy: useFile})
		}
	}
	return found
}

// inCloudConfig finds the secrets among the files that a cloud-config writes.
func inCloudConfig(text string) (found []Plain) {
	contents, _ := payload.Open(config.Layer{Data: []byte(text)}) // What cannot be opened writes no file.
	for _, part := range contents.Parts {
		if part.Path != "" && (part.Private || len(inText(part.Body)) > 0 ||
			part.Type == payload.DocumentsType && isSensitive(config.Load(contents.Layers(nil), config.Options{}).Config)) {
			found = append(found, Plain{where: "the cloud-config's file " + part.Path, remedy: "move it to an AgentConfig, and use --kms-key"})
		}
	}
	return found
}

func isSensitive(c config.Config) bool { return len(config.Sensitive(c)) > 0 }

func sealable(where string, slot *config.Secret) Plain {
	if len(slot.Literal) > kmsLimit {
		return Plain{where: where, remedy: fmt.Sprintf("KMS takes %d bytes at most, so put it in SSM and write {ssm: NAME}", kmsLimit)}
	}
	return Plain{where: where, slot: slot}
}

// Refuse returns an error that names each secret that would stay plain, if any.
func Refuse(found []Plain, sealing bool) error {
	var lines []error
	for _, s := range found {
		if s.slot == nil || !sealing {
			lines = append(lines, fmt.Errorf("%s holds a plain secret; %s", s.where, cmp.Or(s.remedy, "encrypt it with --kms-key, or write {ssm: NAME}")))
		}
	}
	if lines == nil {
		return nil
	}
	return errors.Join(append(lines, errors.New("any pod that reaches IMDS can read user data; --allow-plain-secrets accepts that"))...)
}

// Seal replaces each secret that KMS can take with its ciphertext, in the
// payload that it was found in.
func Seal(found []Plain, encrypt func(plaintext []byte) ([]byte, error)) error {
	for _, s := range found {
		if s.slot == nil {
			continue
		}
		ciphertext, err := encrypt([]byte(s.slot.Literal))
		if err != nil {
			return fmt.Errorf("encrypting %s: %w", s.where, err)
		}
		*s.slot = config.Secret{KMS: base64.StdEncoding.EncodeToString(ciphertext)}
	}
	return nil
}
