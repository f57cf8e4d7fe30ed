package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/test/fakecloud"
)

const sealable = agentHeader + `
  registries: {docker.io: {auth: {username: ci, password: hunter2}}}
  host: {files: [{path: /etc/key, mode: "0600", content: hunter2}, {path: /etc/motd, content: hello}]}
`

// unsealable maps where a secret is reported to an input that has it.
var unsealable = map[string]string{
	"instance.environment.default.HTTPS_PROXY": nodeHeader + "  instance: {environment: {default: {HTTPS_PROXY: 'http://me:hunter2@proxy'}}}",
	"containerd.config":                        nodeHeader + "  containerd:\n    config: |\n      [plugins.'io.containerd.grpc.v1.cri'.registry.configs.'a.io'.auth]\n      password = 'hunter2'",
	"the file /etc/shared":                     agentHeader + "  host: {files: [{path: /etc/shared, mode: '0640', content: hunter2}]}",
	"the file /etc/large":                      agentHeader + "  host: {files: [{path: /etc/large, mode: '0600', content: " + strings.Repeat("hunter2", 600) + "}]}",
	"line 1 of hooks.afterReady":               agentHeader + "  hooks: {afterReady: ['docker login -u me -p hunter2']}",
	"line 2 of the unit a.service":             agentHeader + "  host: {units: [{name: a.service, content: \"[Service]\\nEnvironment=API_KEY=hunter2\"}]}",
	"line 2 of script 1":                       "#!/bin/sh\nexport DB_PASSWORD='hunter2'\n",
}

func lacksSecret(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, "hunter2") {
		t.Fatalf("the secret is in:\n%s", text)
	}
}

func TestSealing(t *testing.T) {
	cloud := startCloud(t)
	generate(sealable).refused(t, "the password of the registry docker.io", "the file /etc/key", "--kms-key", "--allow-plain-secrets")
	c, _ := decoded(t, generate(sealable, "--kms-key", "alias/nodes").ok(t))
	sealed := config.Secret{KMS: fakecloud.Encrypt("hunter2")}
	equal(t, config.Secrets(c), []config.Secret{sealed, sealed, {Literal: "hello"}})

	cloud.Inject(fakecloud.Fault{Op: "kms:", Status: http.StatusForbidden})
	generate(sealable, "--kms-key", "alias/nodes", "--allow-plain-secrets").refused(t, "kms:Encrypt: AccessDenied")
}

func TestNoPlainSecretUnasked(t *testing.T) {
	cloud := startCloud(t)
	for where, text := range unsealable {
		refusal := generate(text, "--kms-key", "alias/nodes", "--s3", "s3://pools")
		refusal.refused(t, where+" holds a plain secret")
		lacksSecret(t, refusal.err)
		contains(t, generate(text, "--allow-plain-secrets").ok(t), "hunter2")
	}
	equal(t, cloud.Count(""), 0)
}

func TestNoPlainSecretInACloudConfig(t *testing.T) {
	generate("#cloud-config\nwrite_files: [{path: /a, permissions: '0400', content: hunter2}]").refused(t, "the cloud-config's file /a holds a plain secret")
	generate(generate(sealable, "--format", "cloud-config", "--allow-plain-secrets").ok(t)).refused(t, "00-launch.yaml holds a plain secret")
}

func TestScriptsThatOnlyMentionSecretsPass(t *testing.T) {
	generate(`#!/bin/bash
TOKEN="$(fetch -H "X-aws-ec2-metadata-token-ttl-seconds: 600")"
fetch -H "X-aws-ec2-metadata-token: $TOKEN" -H "Authorization: Bearer ${TOKEN}" "https://me:$PASSWORD@example.com:8443/a@b"
PASSWORD=$(cat /etc/key) SECRET=/etc/key USE_TOKEN=true TOKEN=""
aws ecr get-login-password --region us-west-2 | docker login --password-stdin
aws ecr get-login-password | ctr images pull
[ "$TOKEN" = none ] || echo "no token: giving up"
`).ok(t)
}

func TestDecodeRedacts(t *testing.T) {
	inputs := []string{
		"#!/bin/sh\ncurl -u me:hunter2 x\ncurl -H 'Authorization: Bearer hunter2'\njoin --token hunter2\necho '{\"auth\": \"hunter2\"}'\n",
		"#!/bin/sh\ncat <<E\n-----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY-----\nE\n",
		"#cloud-config\npassword: hunter2\nwrite_files: [{path: /a, permissions: '0400', content: hunter2}]\n",
		"#cloud-config\nwrite_files:\n\t- {path: /a, permissions: '0400', content: hunter2}\n",
		"[settings.kubernetes]\nbootstrap-token = \"hunter2\"\n",
		`{"ignition": {"version": "3.0.0"}, "storage": {"files": [{"path": "/a", "mode": 384, "contents": {"source": "data:,hunter2"}}]}}`,
	}
	for _, name := range formats {
		inputs = append(inputs, generate(sealable, append(format(name), "--allow-plain-secrets", "--base64")...).ok(t))
		for _, text := range unsealable {
			inputs = append(inputs, generate(text, append(format(name), "--allow-plain-secrets")...).ok(t))
		}
	}
	for _, data := range inputs {
		shown := launch(data, "decode")
		lacksSecret(t, shown.ok(t)+shown.err+launch(data, "decode", "--json").ok(t))
		contains(t, shown.out, config.Hidden)
		contains(t, launch(data, "decode", "--show-secrets").ok(t), "hunter2")
	}
}
