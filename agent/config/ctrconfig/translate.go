package ctrconfig

import (
	"maps"
	"slices"
	"sync"

	"github.com/nodeward/nodeward/agent/resource/format"
)

// A rename is a key that one config version spells differently from the next.
type rename struct{ old, new format.Key }

// renamesTo3 lists what version 3 moved, but for the CRI's runtime settings,
// which are all that is left when these and serverKeys are gone.
var renamesTo3 = sync.OnceValue(func() []rename {
	renames := []rename{
		{Plugin(CRI, "sandbox_image"), Plugin(Images, "pinned_images", "sandbox")},
		{Plugin("io.containerd.monitor.v1.cgroups"), Plugin("io.containerd.monitor.task.v1.cgroups")},
		{Plugin("io.containerd.internal.v1.restart"), Plugin("io.containerd.monitor.container.v1.restart")},
	}
	for _, name := range []string{"snapshotter", "disable_snapshot_annotations", "discard_unpacked_layers"} {
		renames = append(renames, rename{Plugin(CRI, "containerd", name), Plugin(Images, name)})
	}
	for _, name := range []string{
		"registry", "image_decryption", "max_concurrent_downloads", "image_pull_progress_timeout",
		"image_pull_with_sync_fs", "stats_collect_period", "use_local_image_pull", "concurrent_layer_fetch_buffer",
	} {
		renames = append(renames, rename{Plugin(CRI, name), Plugin(Images, name)})
	}
	return renames
})

// renamesTo4 lists the listeners, which version 4 made plugins of.
var renamesTo4 = sync.OnceValue(func() []rename {
	renames := []rename{{format.Key{"metrics", "grpc_histogram"}, Plugin("io.containerd.metrics.v1.grpc-prometheus", "grpc_histogram")}}
	add := func(table, prefix, plugin string, names ...string) {
		for _, name := range names {
			renames = append(renames, rename{format.Key{table, prefix + name}, server(plugin, name)})
		}
	}
	add("grpc", "", "grpc", "address", "uid", "gid", "max_recv_message_size", "max_send_message_size")
	add("grpc", "tcp_", "grpc-tcp", "address", "tls_ca", "tls_cert", "tls_key", "tls_common_name")
	add("ttrpc", "", "ttrpc", "address", "uid", "gid")
	add("debug", "", "debug", "address", "uid", "gid")
	add("metrics", "", "metrics", "address")
	return renames
})

func server(plugin, name string) format.Key { return Plugin("io.containerd.server.v1."+plugin, name) }

// normalize respells tree as a Config.
func normalize(tree format.Tree) {
	delete(tree, "version")
	move(tree, Plugin("cri"), Plugin(CRI)) // Version 1's name lives on in old answers on the web.
	for _, r := range renamesTo3() {
		move(tree, r.old, r.new)
	}
	for name := range table(tree, Plugin(CRI)) {
		if !slices.Contains(serverKeys(), name) {
			move(tree, Plugin(CRI, name), Plugin(Runtime, name))
		}
	}
	// This asks for what options.SystemdCgroup does by default, and kills the CRI beside runc's present shim.
	Plugin(Runtime, "systemd_cgroup").Set(tree, nil)
	renameInRuntimes(tree, "sandbox_mode", "sandboxer")
	if dir, ok := Plugin(Runtime, "cni", "bin_dir").Get(tree).(string); ok {
		// `containerd config default` of 2.1 prints an empty bin_dir beside bin_dirs.
		if dirs, _ := Plugin(Runtime, "cni", "bin_dirs").Get(tree).([]any); len(dirs) == 0 && dir != "" {
			Plugin(Runtime, "cni", "bin_dirs").Set(tree, []any{dir})
		}
		Plugin(Runtime, "cni", "bin_dir").Set(tree, nil)
	}
	for _, r := range renamesTo4() {
		move(tree, r.new, r.old)
	}
}

// serverKeys are the settings that stay with the CRI plugin in every version.
func serverKeys() []string {
	return []string{
		"disable_tcp_service", "stream_server_address", "stream_server_port",
		"stream_idle_timeout", "enable_tls_streaming", "x509_key_pair_streaming",
	}
}

// Spell returns config as containerd major.minor wants it, in that release's
// own config version.
func Spell(config Config, major, minor int) format.Tree {
	tree := format.Tree{}
	format.Merge(tree, config)
	if major < 2 || major == 2 && minor < 1 {
		if dirs, _ := Plugin(Runtime, "cni", "bin_dirs").Get(tree).([]any); len(dirs) > 0 {
			Plugin(Runtime, "cni", "bin_dir").Set(tree, dirs[0])
			Plugin(Runtime, "cni", "bin_dirs").Set(tree, nil)
		}
	}
	if major < 2 {
		spell2(tree)
		return tree
	}
	tree["version"] = int64(3)
	schedCore := Plugin("io.containerd.runtime.v2.task", "sched_core")
	if schedCore.Get(tree) == true {
		env := Plugin("io.containerd.shim.v1.manager", "env")
		vars, _ := env.Get(tree).([]any)
		env.Set(tree, append(slices.Clone(vars), "SCHED_CORE=1"))
	}
	schedCore.Set(tree, nil)
	if major > 2 || minor >= 3 {
		spell4(tree)
	}
	if major > 2 || minor >= 4 {
		Plugin(Runtime, "enable_cdi").Set(tree, nil) // It is always on.
	}
	return tree
}

func spell2(tree format.Tree) {
	tree["version"] = int64(2)
	renameInRuntimes(tree, "sandboxer", "sandbox_mode")
	for _, r := range renamesTo3() {
		move(tree, r.new, r.old)
	}
	move(tree, Plugin(Runtime), Plugin(CRI))
	move(tree, Plugin(Images), Plugin(CRI))
}

func spell4(tree format.Tree) {
	tree["version"] = int64(4)
	for _, r := range renamesTo4() {
		move(tree, r.old, r.new)
	}
	// Up to version 3, these follow the gRPC socket's settings.
	inherit := func(plugin string, names ...string) {
		for _, name := range names {
			if server(plugin, name).Get(tree) == nil {
				server(plugin, name).Set(tree, server("grpc", name).Get(tree))
			}
		}
	}
	own, _ := server("ttrpc", "address").Get(tree).(string)
	if address, _ := server("grpc", "address").Get(tree).(string); own == "" && address != "" {
		server("ttrpc", "address").Set(tree, address+".ttrpc")
		inherit("ttrpc", "uid", "gid")
	}
	if server("grpc-tcp", "address").Get(tree) != nil {
		inherit("grpc-tcp", "max_recv_message_size", "max_send_message_size")
	}
}

func renameInRuntimes(tree format.Tree, from, to string) {
	for _, runtime := range table(tree, Plugin(Runtime, "containerd", "runtimes")) {
		if runtime, isTable := runtime.(format.Tree); isTable {
			move(runtime, format.Key{from}, format.Key{to})
		}
	}
}

// move takes the value at from and lays it under what is at to.
func move(tree format.Tree, from, to format.Key) {
	value := from.Get(tree)
	if value == nil {
		return
	}
	from.Set(tree, nil)
	slot := format.Tree{"": value}
	if there := to.Get(tree); there != nil {
		format.Merge(slot, format.Tree{"": there})
	}
	to.Set(tree, slot[""])
}

// table returns a shallow copy of the table at key, which may be absent.
func table(tree format.Tree, key format.Key) format.Tree {
	found, _ := key.Get(tree).(format.Tree)
	return maps.Clone(found)
}
