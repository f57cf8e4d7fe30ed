package e2e

import (
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

// TestFaultOversizedInput gives an agent that may have 128 MiB more than that to read, and less
// than that which would swell when parsed.
func TestFaultOversizedInput(t *testing.T) {
	t.Parallel()
	v := newVictim(t, bed.File("/etc/systemd/system/nodeward.service.d/cap.conf", "[Service]\nMemoryMax=128M\n"))
	steady, agent := v.steady(t), v.Undisturbed(t, "nodeward")
	const (
		tools   = `repeat() { yes "$1" | tr -d '\n' | head -c $2; }; cd /var/tmp; `
		dropIn  = "/etc/eks/nodeadm.d/big.yaml"
		kubelet = "/etc/kubernetes/kubelet/config.json"
		shared  = "/etc/containerd/config.toml"
	)
	for _, input := range []struct{ name, path, script string }{
		{"a drop-in of 1 GiB", dropIn, "truncate -s 1G big"},
		{"a drop-in of 1 GiB in gzip", dropIn, ""},
		{"a drop-in nested a million deep", dropIn, "{ echo -n 'spec: '; repeat [ 1000000; } >big"},
		{"a drop-in of aliases", dropIn, `{ echo 'a0: &a0 [x,x,x,x,x,x,x,x]'; for i in {1..12}; do echo "a$i: &a$i [$(repeat "*a$((i-1))," 200 | sed 's/,[^,]*$//')]"; done; } >big`},
		{"a managed file of 1 GiB", kubelet, "truncate -s 1G big"},
		{"JSON of 15 MB", kubelet, `{ echo -n '{"a":['; repeat '{},' 15000000; echo '1]}'; } >big`},
		{"YAML of 900 kB", kubelet, `{ echo -n 'a: ['; repeat '1,' 900000; echo '1]'; } >big`},
		{"TOML nested 15 million deep", shared, "{ echo -n 'a = '; repeat [ 15000000; } >big"},
		{"TOML nested 200,000 deep", shared, "{ echo -n 'a = '; repeat [ 200000; } >big"},
		{"a TOML key of 100,000 parts", shared, "{ repeat a. 200000; echo 'a = 1'; } >big"},
	} {
		ok := t.Run(input.name, func(t *testing.T) {
			if input.script == "" {
				v.WriteFile(t, "/var/tmp/big", readInput(t, "gzip-1gb.gz"))
			}
			v.Run(t, tools+input.script+"\nmv big "+input.path)
			if out, code := v.Try(t, "nodeward reconcile"); (code != 0) != (input.path == dropIn) {
				t.Fatalf("reconcile exits with %d: %.500s", code, out)
			}
			agent(t)
			v.Run(t, "rm -f "+dropIn+" "+input.path+".displaced-*; nodeward reconcile")
			v.wantConverged(t)
			steady(t)
		})
		if !ok {
			return
		}
	}
	t.Run("requests", func(t *testing.T) {
		const curl = "curl -s -o /dev/null -w '%{http_code}' "
		v.Expect(t, tools+`{ echo -n '{"path": "'; repeat a 200000000; } | `+curl+"-H Expect: --unix-socket /run/nodeward/agent.sock -X POST -T - http://agent/adopt || true", "400")
		v.Expect(t, tools+curl+`-H "X: $(repeat a 100000)" 127.0.0.1:20280/metrics || true`, "431")
		agent(t)
	})
	t.Log(v.Run(t, "grep VmHWM /proc/$(systemctl show --value -p MainPID nodeward)/status"))
}
