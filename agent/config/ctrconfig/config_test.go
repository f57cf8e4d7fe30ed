package ctrconfig

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/resource/format"
)

// expand writes out the plugins' names.
var expand = strings.NewReplacer(
	"CRI", `plugins."`+CRI+`"`, "IMAGES", `plugins."`+Images+`"`, "RUNTIME", `plugins."`+Runtime+`"`,
	"SERVER.", `plugins."io.containerd.server.v1.`,
).Replace

// spellings is one config, as each release wants it.
var spellings = map[[2]int]string{
	{1, 7}: `version = 2
		grpc = {address = "/run/c.sock"}
		metrics.address = ":1338"
		plugins."io.containerd.internal.v1.restart".interval = "5s"
		[CRI]
		sandbox_image = "pause:1"
		max_concurrent_downloads = 7
		max_container_log_line_size = 4242
		stream_server_port = "9"
		cni.bin_dir = "/cni"
		containerd.snapshotter = "soci"
		containerd.runtimes.kata.sandbox_mode = "shim"`,
	{2, 1}: `version = 3
		grpc = {address = "/run/c.sock"}
		metrics.address = ":1338"
		plugins."io.containerd.monitor.container.v1.restart".interval = "5s"
		CRI.stream_server_port = "9"
		IMAGES = {pinned_images.sandbox = "pause:1", max_concurrent_downloads = 7, snapshotter = "soci"}
		RUNTIME = {max_container_log_line_size = 4242, cni.bin_dirs = ["/cni"], containerd.runtimes.kata.sandboxer = "shim"}`,
	{2, 3}: `version = 4
		SERVER.grpc".address = "/run/c.sock"
		SERVER.ttrpc".address = "/run/c.sock.ttrpc"
		SERVER.metrics".address = ":1338"
		plugins."io.containerd.monitor.container.v1.restart".interval = "5s"
		CRI.stream_server_port = "9"
		IMAGES = {pinned_images.sandbox = "pause:1", max_concurrent_downloads = 7, snapshotter = "soci"}
		RUNTIME = {max_container_log_line_size = 4242, cni.bin_dirs = ["/cni"], containerd.runtimes.kata.sandboxer = "shim"}`,
}

func parse(t *testing.T, fragment string) Config {
	t.Helper()
	config, err := Parse(expand(fragment))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestEverySpellingBecomesEveryOther(t *testing.T) {
	for from, source := range spellings {
		if problems := Check(expand(source)); problems != nil {
			t.Errorf("%v: %v", from, problems)
		}
		for to, target := range spellings {
			want, _ := format.TOML.Parse([]byte(expand(target)))
			changed := format.Changed(Spell(parse(t, source), to[0], to[1]), want)
			// Only version 4 has to say where the ttrpc socket is.
			changed = slices.DeleteFunc(changed, func(key format.Key) bool { return key[0] == "ttrpc" })
			if len(changed) > 0 {
				t.Errorf("from %v to %v: wrong at %v", from, to, changed)
			}
		}
	}
}

func TestLaterFragmentWinsInAnySpelling(t *testing.T) {
	old, current := expand("CRI.sandbox_image = 'old'"), expand("IMAGES.pinned_images.sandbox = 'current'")
	for want, fragments := range map[string][]string{"old": {current, "", old}, "current": {old, current}} {
		merged, err := Merge(fragments...)
		if got := Plugin(Images, "pinned_images", "sandbox").Get(parse(t, merged)); got != want || err != nil {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	}
}

func TestCheck(t *testing.T) {
	for fragment, want := range map[string]string{
		"root = '/a'\n[grpc\n":                          "2 true not TOML",
		"root = '/a'\nroot = '/b'":                      "2 true not TOML",
		"[CRI]\n\nmax_concurrent_download = 7":          `3 false containerd knows no "max_concurrent_download"`,
		"[CRI]\nmax_concurrent_downloads = '7'":         "2 true max_concurrent_downloads must be a whole number, not a string",
		"[CRI.regstry]\na = 1\nb = 2":                   `2 false containerd knows no "regstry"`,
		"[plugins.io.containerd.grpc.v1.cri]\na = 1":    `2 false containerd knows no "io"`,
		"[plugins.'io.containerd.cri.v1.image']\na = 1": `2 false containerd knows no "io.containerd.cri.v1.image"`,
		"plugins = 3":                                   "1 true plugins must be a table",
		"root.a = 3":                                    "1 true root must be a string, not a table",
		"[plugins.'example.com.v1.other']\na = 1":       "",
		"CRI.containerd.runtimes.x.options.Any = [1]":   "",
	} {
		var got []string
		for _, p := range Check(expand(fragment)) {
			got = append(got, fmt.Sprint(p.Line, p.Fatal, " ", p.Message))
		}
		if len(got) != min(len(want), 1) || want != "" && !strings.HasPrefix(got[0], want) {
			t.Errorf("%q: got %q; want %q", fragment, got, want)
		}
	}
}

func TestCutInline(t *testing.T) {
	config := parse(t, `[CRI.registry]
		mirrors."docker.io".endpoint = ["https://b", "https://a"]
		configs.b = {tls.ca_file = "/ca", auth = {username = "u", password = "hunter2"}}`)
	want := Inline{map[string][]string{"docker.io": {"https://b", "https://a"}}, map[string]TLS{"b": {CA: "/ca"}}}
	if got := CutInline(config); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v; want %v", got, want)
	}
	if left := format.Changed(nil, config); len(left) != 2 || !slices.Equal(Credentials(config), []string{"hunter2"}) {
		t.Errorf("left %v, with the secrets %q", left, Credentials(config))
	}
}

func FuzzFragment(f *testing.F) {
	for _, spelling := range spellings {
		f.Add(expand(spelling))
	}
	f.Add("[[plugins]]\na = 1")
	f.Fuzz(func(t *testing.T, fragment string) {
		Check(fragment)
		config, err := Parse(fragment)
		if err != nil {
			return
		}
		CutInline(config)
		for release := range spellings {
			if _, err := format.TOML.Encode(Spell(config, release[0], release[1])); err != nil {
				t.Error(err)
			}
		}
	})
}
