// Package cloudinit tells whether the user's boot scripts may still run.
//
// systemd queues the jobs of a whole boot before it starts any. So a stage with
// no job is over, or will never run, and nothing need be known of how this
// image enables cloud-init or orders its units.
package cloudinit

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodeward/nodeward/agent/systemd"
)

const (
	final = "cloud-final.service"
	// A unit that an image orders before nodeadmRun is a boot script too.
	nodeadmRun = "nodeadm-run.service"
)

// Units are those that Running asks about. Before the final stage comes the one
// that grows the root volume, which cloud-init 24.3 renamed.
var Units = []string{nodeadmRun, final, "cloud-init.service", "cloud-init-network.service"}

// Running reports whether there is something of cloud-init's to wait for.
// scripts says that user data holds, or may hold, more than our own documents.
func Running(root string, scripts bool, state func(unit string) systemd.State) bool {
	pending := func(unit string) bool { s := state(unit); return s.Queued || s.Active == "activating" }
	if s := state(nodeadmRun); s.Queued && s.Active == "inactive" {
		return true
	}
	return pending(final) && (scripts || slices.ContainsFunc(Units[2:], pending) || !quiet(root))
}

// quiet reports whether the image and its vendor surely give cloud-init's later
// stages nothing to run or write.
func quiet(root string) bool {
	glob := func(pattern string) []string {
		paths, _ := filepath.Glob(filepath.Join("/", root, pattern)) // The patterns are well formed.
		return paths
	}
	hasContent := func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.IsDir() && info.Size() > 0
	}
	return !slices.ContainsFunc(slices.Concat(
		glob("var/lib/cloud/instance/vendor-data*.txt"),
		glob("var/lib/cloud/instance/scripts/*"),
		glob("var/lib/cloud/scripts/*/*"),
	), hasContent) && !slices.ContainsFunc(slices.Concat(
		glob("etc/cloud/cloud.cfg"),
		glob("etc/cloud/cloud.cfg.d/*.cfg"),
		glob("run/cloud-init/cloud.cfg"),
	), acts)
}

// inert are the keys of the distributions' own cloud.cfg, none of which makes a
// later stage run a user's command or write a file that a node's daemons read.
const inert = `_log log_cfgs output syslog_fix_perms system_info network reporting di_report
	cloud_init_modules cloud_config_modules cloud_final_modules unverified_modules
	datasource datasource_list disable_ec2_metadata manual_cache_clean
	users disable_root disable_root_opts ssh_pwauth ssh_deletekeys ssh_genkeytypes ssh_svcname
	preserve_hostname prefer_fqdn_over_hostname manage_etc_hosts locale locale_configfile
	growpart resize_rootfs resize_rootfs_tmp mount_default_fields mounts
	apt_preserve_sources_list preserve_sources_list apt_pipelining final_message`

func acts(path string) bool {
	var settings map[string]yaml.Node
	data, err := os.ReadFile(path)
	if err != nil || yaml.Unmarshal(data, &settings) != nil {
		return true
	}
	for key, value := range settings {
		off := slices.Contains([]string{"", "false", "none", "null"}, strings.ToLower(value.Value)) && len(value.Content) == 0
		keepsSources := key == "apt" && len(value.Content) == 2 && value.Content[0].Value == "preserve_sources_list"
		if !off && !keepsSources && !slices.Contains(strings.Fields(inert), key) {
			return true
		}
	}
	return false
}
