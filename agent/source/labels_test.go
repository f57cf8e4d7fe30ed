package source

import (
	"maps"
	"reflect"
	"regexp"
	"testing"

	"pgregory.net/rapid"

	"github.com/nodeward/nodeward/agent/config"
)

func TestLabels(t *testing.T) {
	got, warnings := Labels(tags{
		"nodeward:label:pool": " blue ", "nodeward:label:empty": "", "Team": "ml", "Name": "unmapped",
		"nodeward:label:spaced": "two words", "nodeward:label:": "nameless", "nodeward:label:a/b": "x",
	}, mapsTeam)
	want := tags{"tags.nodeward.dev/pool": "blue", "tags.nodeward.dev/empty": "", "example.com/team": "ml"}
	if !maps.Equal(got, want) || len(warnings) != 3 {
		t.Errorf("got %v with the warnings %q", got, warnings)
	}
}

func TestNoTagSetsAFlagPathOrCommand(t *testing.T) {
	layers := []config.Layer{{Name: "user data", Data: []byte(`{apiVersion: nodeward.dev/v1alpha1, kind: AgentConfig,
  spec: {tags: {profiles: {debug: {kubelet: {flags: [--v=4]}}}}}}`)}}
	load := func(profile string) config.Config {
		return config.Load(layers, config.Options{Fragment: true, Profile: profile}).Config
	}
	plain := load("")
	if debug := load(Profile(tags{profileTag: "debug"})); len(debug.Node.Kubelet.Flags) != 1 {
		t.Fatalf("the profile gave the flags %q", debug.Node.Kubelet.Flags)
	}

	key := regexp.MustCompile(`^(example\.com/team|tags\.nodeward\.dev/[[:alnum:]][\w.-]*)$`)
	value := regexp.MustCompile(`^([[:alnum:]][\w.-]{0,62})?$`)
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a-z]{0,3}[ ,=/;$"\n-]?[a-z]{0,3}`), rapid.SampledFrom([]string{
		"a --kubeconfig=/tmp/x", "a,node-role.kubernetes.io/master=", "../../etc/passwd", "$(reboot)", "debug\n--v=9", "{kubelet: {flags: [--v=9]}}",
	}))
	rapid.Check(t, func(t *rapid.T) {
		name, content := text.Draw(t, "name"), text.Draw(t, "value")
		given := tags{labelTag + name: content, name: content, "Team": content, profileTag: content}
		labels, _ := Labels(given, mapsTeam)
		for k, v := range labels {
			if !key.MatchString(k) || !value.MatchString(v) {
				t.Fatalf("the label %q=%q", k, v)
			}
		}
		if Profile(given) != "debug" && !reflect.DeepEqual(load(Profile(given)), plain) {
			t.Fatalf("the profile %q changed the config", content)
		}
	})
}
