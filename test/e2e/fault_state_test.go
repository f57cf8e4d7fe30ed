package e2e

import (
	"maps"
	"slices"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
	"github.com/nodeward/nodeward/test/fakecloud"
)

// stateFiles are shell words for each kind of file that the agent reads back.
var stateFiles = map[string]string{
	"state":      "/var/lib/nodeward/state.json",
	"spare":      "/var/lib/nodeward/state.json.spare",
	"generation": "/var/lib/nodeward/generations/$generation.json",
	"boot":       "/run/nodeward/boot.json",
}

// damages are ways to spoil the file $f.
var damages = map[string]string{
	"missing":   "rm $f",
	"empty":     ": >$f",
	"cut":       "truncate -s $(($(stat -c %s $f) / 2)) $f",
	"zeroed":    "size=$(stat -c %s $f); : >$f; truncate -s $size $f",
	"null":      "echo null >$f",
	"gutted":    "echo '{}' >$f",
	"all-null":  `json=$(jq 'map_values(if type == "number" then . else null end)' $f); echo "$json" >$f`,
	"mistyped":  `json=$(jq 'map_values([1])' $f); echo "$json" >$f`,
	"one-digit": `sed -i -E '0,/(i-|":)[0-9]/s//\17/; 0,/"name":"bed"/s//"name":"bad"/; s/"current":[0-9]/"current":9/' $f`,
	"folder":    "rm $f; mkdir -p $f/folder",
}

// TestFaultDamagedState has things to lose: an adopted edit, an add-on's key, a file's earlier
// content, and a setting that must wait for a boot.
func TestFaultDamagedState(t *testing.T) {
	t.Parallel()
	const (
		takeOver = "/etc/eks/nodeadm.d/take.yaml"
		kept     = "cat /etc/adopted; grep -c addon /etc/containerd/config.toml; grep -r static /etc/kubernetes/kubelet/config.json.d || true"
	)
	v := newVictim(t, bed.File("/etc/taken", "original"),
		bed.File(takeOver, bed.AgentConfigDocument("host: {files: [{path: /etc/taken, content: ours}, {path: /etc/adopted, content: ours}]}")))
	v.WriteFile(t, "/etc/eks/nodeadm.d/pending.yaml", bed.NodeConfigDocument("kubelet: {config: {cpuManagerPolicy: static}}"))
	v.Run(t, `nodeward reconcile; nodeward pause 1h; echo mine >/etc/adopted; nodeward adopt /etc/adopted
		printf '[proxy_plugins.addon]\ntype = "snapshot"\naddress = "/run/x.sock"\n' >>/etc/containerd/config.toml; nodeward resume`)
	v.WaitState(t, "ready", "add-on", "cpuManagerPolicy")
	steady := v.steady(t)

	dice := faultDice(t)
	for _, file := range slices.Sorted(maps.Keys(stateFiles)) {
		ways := slices.Sorted(maps.Keys(damages))
		dice.Shuffle(len(ways), func(i, j int) { ways[i], ways[j] = ways[j], ways[i] })
		for _, way := range ways[:faultCount(1, len(ways))] {
			damage := "f=" + stateFiles[file] + "; " + damages[way]
			ok := t.Run(file+"/"+way, func(t *testing.T) {
				for _, script := range []string{
					"systemctl stop nodeward; " + damage + "; systemctl start nodeward",
					damage + "; nodeward reconcile; systemctl kill -s KILL nodeward; systemctl restart nodeward",
				} {
					before := v.status(t)
					v.Run(t, "generation=$(nodeward status --json | jq .generation); "+script+"; nodeward reconcile")
					v.wantConverged(t)
					if after := v.status(t); after.Generation < before.Generation {
						t.Fatalf("the history is lost: generation %d, after %d", after.Generation, before.Generation)
					}
					v.Expect(t, kept, "mine\n1")
					steady(t)
				}
			})
			if !ok {
				return
			}
		}
	}
	v.Run(t, "rm "+takeOver+"; nodeward reconcile")
	v.Expect(t, "cat /etc/taken", "original")

	t.Run("a lost original", func(t *testing.T) {
		v.WriteFile(t, takeOver, bed.AgentConfigDocument("host: {files: [{path: /etc/taken, content: ours}]}"))
		v.Run(t, "nodeward reconcile; rm -r /var/lib/nodeward/originals "+takeOver+"; nodeward reconcile")
		v.wantConverged(t)
	})
	t.Run("all of it", func(t *testing.T) {
		v.Run(t, "systemctl stop nodeward; rm -r /var/lib/nodeward /run/nodeward/boot.json*; systemctl start nodeward")
		v.wantConverged(t)
		v.Expect(t, "grep -c addon /etc/containerd/config.toml", "1")
		steady(t)
	})
}

// TestFaultAnotherInstancesState launches from an image of a running node. In the full form the
// agent is killed again and again while it clears up.
func TestFaultAnotherInstancesState(t *testing.T) {
	t.Parallel()
	const secret = "the-old-instance's-secret"
	old := bootVictim(t, bed.Container, bed.File("/etc/taken", "original"), bed.AgentConfig(`
registries: {docker.io: {mirrors: [https://old.bed.test], auth: {username: ci, password: "`+secret+`"}}}
host:
  files: [{path: /etc/taken, content: {kms: `+fakecloud.Encrypt(secret)+`}}]
  units: [{name: srv-old.mount, content: "[Mount]\nWhat=old\nWhere=/srv/old\nType=tmpfs\n[Install]\nWantedBy=multi-user.target"}]`))
	old.wantConverged(t)
	old.Run(t, "mountpoint /srv/old; mkdir -p /var/lib/kubelet/pki; echo "+bed.Quote(secret)+" >/var/lib/kubelet/pki/kubelet-server-current.pem")
	old.Run(t, "cd /; tar cf /run/image.tar etc/{containerd,edition,eks,kubernetes,systemd,taken} var/lib/nodeward var/lib/kubelet/{pki,kubeconfig}")
	image := old.ReadFile(t, "/run/image.tar")
	old.PowerCut(t)

	for round := range faultCount(1, 5) {
		options := []bed.Option{bed.File("/image.tar", image), bed.Bake("tar xf /image.tar -C /; rm /image.tar")}
		if round > 0 {
			options = append(options, bed.File(tripDropIn, tripUnit(t, "-within 24", "always")), bed.File("/var/lib/trip-runs", string(make([]byte, 1000*round))))
		}
		v := bootVictim(t, bed.Container, options...)
		v.wantConverged(t)
		v.WaitReady(t)
		v.Expect(t, "grep -rlF -e "+bed.Quote(secret)+" -e old.bed.test -e "+old.ID+" /etc /var/lib/nodeward /var/lib/kubelet || true", "")
		v.Expect(t, "cat /etc/taken; find /etc/systemd -name 'srv-old*'", "original")
		v.Expect(t, "nodeward status --json | jq -r '.instance, .generation'", v.ID+"\n1")
		v.PowerCut(t)
	}
}
