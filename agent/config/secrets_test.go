package config_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
)

func everything(t testing.TB) string { return string(readFile(t, "testdata/everything.yaml")) }

func TestADumpHoldsNoSecret(t *testing.T) {
	got := loadSpecs(t, kubelet134, everything(t))
	equal(t, got.Faults.Err(), nil)
	plain, _ := config.Dump(got.Config)
	equal(t, strings.Count(string(plain), "hush"), strings.Count(everything(t), "hush")-1)
	redacted, _ := config.Dump(config.Redacted(got.Config))
	for _, text := range []string{string(redacted), config.Redact(string(plain), config.Sensitive(got.Config))} {
		if strings.Contains(text, "hush") || !strings.Contains(text, "@proxy.example.com:3128") || !strings.Contains(text, "/nodes/token") {
			t.Errorf("too much or too little is hidden:\n%s", text)
		}
	}
	again := loadOne("dump", redacted, kubelet134).Faults
	if len(again.Fatal()) == 0 || !strings.Contains(again.Err().Error(), "put the secret back") {
		t.Errorf("a node would boot from the dump: %v", again.Err())
	}
}

func TestASwitchIsNoSecret(t *testing.T) {
	c := loadSpecs(t, kubelet134, node("instance: {environment: {default: {USE_TOKEN: true}}}"),
		agent("host: {files: [{path: /a, mode: 600, content: 1}]}\nregistries: {a.io: {auth: {username: a, password: pw}}}")).Config
	equal(t, config.Sensitive(c), []string{"pw"})
}

// A slip of one character anywhere near a secret must not put it in a message.
func TestAFaultHoldsNoSecret(t *testing.T) {
	for document := range strings.SplitSeq(everything(t), "---\n") {
		checkSlips(t, strings.SplitAfter(document, "\n"))
	}
}

func checkSlips(t *testing.T, lines []string) {
	for i, line := range lines {
		if i == 0 || !strings.Contains(line, "hush") {
			continue
		}
		for at, r := range line {
			if !strings.ContainsRune(`:="[]{},@`, r) && !strings.HasPrefix(strings.TrimLeft(line[at:], " "), "hush") {
				continue
			}
			for _, slip := range []string{line[:at] + line[at+1:], line[:at] + " " + line[at:], line[:at] + "=" + line[at+1:]} {
				text := strings.Join(slices.Concat(lines[:i], []string{slip}, lines[i+1:]), "")
				if got := fmt.Sprint(loadOne("a", []byte(text), config.Options{Kubelet: kubelet134.Kubelet, Fragment: true}).Faults.Err()); strings.Contains(got, "ush") {
					t.Errorf("%q gives\n%s", slip, got)
				}
			}
		}
	}
}
