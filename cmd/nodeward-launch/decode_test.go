package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/test/fakecloud"
)

// text is what trips YAML, MIME, base64 and shells.
var text = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.OneOf(rapid.StringMatching(`[ -~]{0,12}`), rapid.StringMatching(`[\pL\pS]{1,3}`), rapid.SampledFrom([]string{
		"\n", "\n\n", " \n", "\t", "  ", "\n---\n", "\n--", "\n--//--\n", "\nContent-Type: text/plain\n\n", "no", "0600", "\u2028", "\u00a0", "\u0085", "\x1b",
		"\nkind: NodeConfig\n", "#cloud-config\n", strings.Repeat("long ", 300),
	})), 0, 8).Draw(t, "pieces"), "")
})

func drawConfig(t *rapid.T) (c config.Config) {
	word := rapid.OneOf(rapid.StringMatching(`[a-z0-9]([a-zA-Z0-9._-]{0,8}[a-z0-9])?`), rapid.SampledFrom([]string{"true", "no", "1.10", "010", "1e3", "null"}))
	c.Agent.Node.Labels = rapid.MapOfN(word, rapid.OneOf(word, rapid.SampledFrom([]string{"", "<zone>"})), 0, 4).Draw(t, "labels")
	for _, key := range rapid.SliceOfN(word, 0, 3).Draw(t, "taints") {
		c.Agent.Node.Taints = append(c.Agent.Node.Taints, key+rapid.SampledFrom([]string{":NoSchedule", "=1:NoExecute"}).Draw(t, "effect"))
	}
	for i, content := range rapid.SliceOfN(text, 0, 3).Draw(t, "files") {
		c.Agent.Host.Files = append(c.Agent.Host.Files, config.File{Path: fmt.Sprint("/etc/", i), Content: config.Secret{Literal: content}})
	}
	c.Agent.Hooks.AfterReady = rapid.SliceOfN(text, 0, 2).Draw(t, "hooks")
	c.Node.Kubelet.Config = config.Tree{"maxPods": rapid.IntRange(1, 250).Draw(t, "maxPods")}
	c.Node.Kubelet.Flags = rapid.SliceOfN(rapid.SampledFrom([]string{"--v=3", "--eviction-hard=memory.available<5%", `--root-dir="/a b"`, "--node-labels=a=b"}), 0, 2).Draw(t, "flags")
	if rapid.Bool().Draw(t, "containerd") {
		c.Node.Containerd.Config = "[plugins.'io.containerd.grpc.v1.cri']\nmax_concurrent_downloads = 9\n"
	}
	return c
}

func TestDecodeGivesBackWhatWentIn(t *testing.T) {
	details, dir := readFile(t, plain), t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		c := drawConfig(t)
		node, _ := json.Marshal(c.Node)
		agent, _ := json.Marshal(c.Agent)
		// JSON, since Dump is part of what is under test. YAML reads a bare NEL as a line break.
		documents := strings.ReplaceAll(fmt.Sprintf("%s  %s\n---\n%s  %s\n", nodeHeader, node, agentHeader, agent), "\u0085", `\u0085`)
		args := append(format(rapid.SampledFrom(formats).Draw(t, "format")), "--allow-plain-secrets", fmt.Sprint("--base64=", rapid.Bool().Draw(t, "base64")))
		var scripts []string
		for i, body := range rapid.SliceOfN(text, 0, 3).Draw(t, "scripts") {
			path := fmt.Sprint(dir, "/", i)
			scripts, args = append(scripts, "#!/bin/sh\n:"+body), append(args, "-f", path)
			equal(t, os.WriteFile(path, []byte(scripts[i]), 0o600), nil)
		}

		data := generate(documents, args...).ok(t)
		equal(t, generate(documents, args...).ok(t), data)
		gotConfig, gotScripts := decoded(t, data)
		want := checked(t, details, documents)
		equal(t, gotConfig, want)
		equal(t, gotScripts, scripts)
		equal(t, checked(t, launch(data, "decode", "--show-secrets").ok(t)), want)
	})
}

func TestDecodeOfAScriptWithControlCharacters(t *testing.T) {
	data := generate("#!/bin/sh\necho '\x1b[31m'\n", "--base64").ok(t)
	contains(t, launch(data, "decode").ok(t), "echo '\ufffd[31m'", "name: orchard")
}

func TestDecodeFromAWS(t *testing.T) {
	cloud := startCloud(t)
	cloud.Default.UserData = []byte(readFile(t, plain))
	cloud.Catalog.Templates = map[string][]fakecloud.Template{"pool": {{}, {UserData: generate("#!/bin/sh\necho hello\n", "--base64").ok(t)}}}
	contains(t, launch("", "decode", "--instance", cloud.Default.ID).ok(t), "name: orchard")
	contains(t, launch("", "decode", "--launch-template", "pool:2").ok(t), "# Part 2: text/x-shellscript\n#   #!/bin/sh\n#   echo hello\n", "team=pears")
	launch("", "decode", "--launch-template", "pool").refused(t, "pool: the user data is empty")
	launch("", "decode", "--instance", "i-0").refused(t, "InvalidInstanceID.NotFound")
	launch("", "decode", plain, "--instance", "i-0").refused(t, "give one of")
}

func TestDecodeShowsFaultsBesideTheRest(t *testing.T) {
	shown := launch("", "decode", "../../test/inputs/misspelt-key.yaml")
	contains(t, shown.ok(t), "name: orchard")
	contains(t, shown.err, "unknown field")
	launch(`{"ignition": {},}`, "decode").refused(t, "not valid JSON")
	launch("", "decode", "../../test/inputs/gzip-1gb.gz").refused(t, "larger than the limit")
}
