package ctrconfig

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/nodeward/nodeward/agent/resource/format"
)

// kind is a value's type, as messages name it.
type kind string

const (
	aString  kind = "a string"
	aBool    kind = "true or false"
	aNumber  kind = "a whole number"
	aList    kind = "a list"
	aTable   kind = "a table"
	anything kind = "anything"
)

func kindOf(value any) kind {
	switch value.(type) {
	case string:
		return aString
	case bool:
		return aBool
	case int64:
		return aNumber
	case []any:
		return aList
	case format.Tree:
		return aTable
	}
	return "a fraction or a date"
}

// fields maps a table's names, or "*" for any other, to a kind or more fields.
type fields map[string]any

func (f fields) with(k kind, names string) fields {
	for name := range strings.FieldsSeq(names) {
		f[name] = k
	}
	return f
}

func (f fields) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool { return name == "*" })
}

// schema describes a Config: the keys of containerd 1.7 to 2.4, together.
var schema = sync.OnceValue(func() fields {
	socket := func() fields { return fields{"address": aString}.with(aNumber, "uid gid") }
	return fields{
		"grpc": socket().with(aNumber, "max_recv_message_size max_send_message_size").
			with(aString, "tcp_address tcp_tls_ca tcp_tls_cert tcp_tls_key tcp_tls_common_name"),
		"ttrpc":    socket(),
		"debug":    socket().with(aString, "level format").with(aBool, "log_trace_id"),
		"metrics":  fields{"address": aString, "grpc_histogram": aBool},
		"cgroup":   fields{"path": aString},
		"timeouts": fields{"*": aString},
		"proxy_plugins": fields{"*": fields{"exports": fields{"*": aString}, "capabilities": aList}.
			with(aString, "type address platform")},
		"stream_processors": fields{"*": fields{}.with(aList, "accepts args env").with(aString, "returns path")},
		"plugins":           fields{CRI: serverSchema(), Images: imagesSchema(), Runtime: runtimeSchema(), "*": anything},
		"oom_score":         aNumber,
	}.with(aString, "root state temp plugin_dir").with(aList, "disabled_plugins required_plugins imports")
})

func serverSchema() fields {
	return fields{"x509_key_pair_streaming": fields{}.with(aString, "tls_cert_file tls_key_file")}.
		with(aBool, "disable_tcp_service enable_tls_streaming").
		with(aString, "stream_server_address stream_server_port stream_idle_timeout")
}

func imagesSchema() fields {
	auth := fields{}.with(aString, "username password auth identitytoken")
	tls := fields{"insecure_skip_verify": aBool}.with(aString, "ca_file cert_file key_file")
	return fields{
		"pinned_images":     fields{"*": aString},
		"runtime_platforms": fields{"*": fields{}.with(aString, "platform snapshotter")},
		"image_decryption":  fields{"key_model": aString},
		"registry": fields{
			"config_path": aString,
			"mirrors":     fields{"*": fields{"endpoint": aList}},
			"configs":     fields{"*": fields{"auth": auth, "tls": tls}},
			"auths":       fields{"*": auth},
			"headers":     fields{"*": aList},
		},
	}.with(aString, "snapshotter image_pull_progress_timeout").
		with(aBool, "disable_snapshot_annotations discard_unpacked_layers image_pull_with_sync_fs use_local_image_pull").
		with(aNumber, "max_concurrent_downloads concurrent_layer_fetch_buffer stats_collect_period")
}

func runtimeSchema() fields {
	runtime := fields{"cni_max_conf_num": aNumber, "options": fields{"SystemdCgroup": aBool, "BinaryName": aString, "*": anything}}.
		with(aString, `runtime_type runtime_path runtime_engine runtime_root base_runtime_spec cni_conf_dir snapshotter
			sandboxer sandbox_mode io_type`).
		with(aList, "pod_annotations container_annotations").
		with(aBool, `privileged_without_host_devices privileged_without_host_devices_all_devices_allowed cgroup_writable
			disable_pause_image_pull`)
	return fields{
		"containerd": fields{
			"default_runtime_name": aString, "runtimes": fields{"*": runtime},
			"default_runtime": runtime, "untrusted_workload_runtime": runtime,
		}.with(aBool, "ignore_blockio_not_enabled_errors ignore_rdt_not_enabled_errors no_pivot"),
		"cni": fields{"bin_dirs": aList, "max_conf_num": aNumber}.
			with(aString, "bin_dir conf_dir conf_template ip_pref").with(aBool, "setup_serially use_internal_loopback"),
	}.with(aNumber, "selinux_category_range max_container_log_line_size").
		with(aList, "cdi_spec_dirs ignore_deprecation_warnings").
		with(aString, "unset_seccomp_profile drain_exec_sync_io_timeout stats_collect_period stats_retention_period").
		with(aBool, `enable_selinux disable_apparmor disable_cgroup restrict_oom_score_adj disable_proc_mount
			tolerate_missing_hugetlb_controller disable_hugetlb_controller device_ownership_from_security_context
			ignore_image_defined_volumes netns_mounts_under_state_dir enable_unprivileged_ports enable_unprivileged_icmp
			enable_cdi enable_criu`)
}
