package bootstrap

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
)

func checkScript(script string) error {
	layers := []config.Layer{{Name: "user-data", Data: []byte("#!/bin/bash\n" + script)}}
	return CheckScripts(layers, config.Options{Kubelet: config.Version{Major: 1, Minor: 34}}).Err()
}

func TestFaultsInAScriptsCall(t *testing.T) {
	for script, want := range map[string]string{
		"date\n/etc/eks/bootstrap.sh a \\\n --kubelet-extra-args '--network-plugin=cni'":                   "user-data:3: bootstrap.sh --kubelet-extra-args: --network-plugin was removed",
		"CA=dGVzdAo=\nsudo /etc/eks/bootstrap.sh a --b64-cluster-ca $CA":                                   "--b64-cluster-ca: is not a certificate",
		`export T="a=b"; /etc/eks/bootstrap.sh $(name) --kubelet-extra-args "--register-with-taints=${T}"`: `the taint "a=b"`,
		"/etc/eks/bootstrap.sh a --kubelet-extra-args --v=2 --max-pods=20":                                 "put it inside the quotes",
		"if true; then /etc/eks/bootstrap.sh --use-max-pods false; fi":                                     "name is missing",
		"/etc/eks/bootstrap.sh a --container-runtime dockerd":                                              "only containerd",
	} {
		if got := fmt.Sprint(checkScript(script)); !strings.Contains(got, want) {
			t.Errorf("%s\ngot %s, want %q", script, got, want)
		}
	}
}

func TestWhatOnlyRunningWouldShowIsNoFault(t *testing.T) {
	for _, script := range []string{
		`/etc/eks/bootstrap.sh "$NAME" --b64-cluster-ca $(cat /ca) --kubelet-extra-args "--node-labels=zone=${ZONE}"`,
		`A=bad; A=--v=2; /etc/eks/bootstrap.sh a --kubelet-extra-args $A`,
		`A=bad; /etc/eks/bootstrap.sh a --kubelet-extra-args ${A/bad/--v=2}`,
		`ARGS="a --use-max-pods false"; /etc/eks/bootstrap.sh $ARGS`,
		`/etc/eks/bootstrap.sh "$@" --containerd-config-file /written/earlier.toml`,
		`sed -i 's/a/b/' /etc/eks/bootstrap.sh # /etc/eks/bootstrap.sh --bad`,
		"cat <<END\n/etc/eks/bootstrap.sh --bad\nEND",
		`print("/etc/eks/bootstrap.sh")`,
	} {
		if err := checkScript(script); err != nil {
			t.Errorf("%s\ngot %v", script, err)
		}
	}
}

func FuzzCheckScripts(f *testing.F) {
	f.Add(`A="--v=2"; B=$A$A; sudo /etc/eks/bootstrap.sh 'a' --kubelet-extra-args "${B} $(date)" --dns-cluster-ip $'1'`)
	f.Fuzz(func(t *testing.T, script string) {
		if err := checkScript(script); err != nil && !strings.Contains(err.Error(), "bootstrap.sh") {
			t.Fatalf("%v does not say where", err)
		}
	})
}
