// Package bootstrap turns the flags and variables of the Amazon Linux 2 AMI's
// bootstrap.sh into documents, which then go the way of any other config.
package bootstrap

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// Name is that of the script, and of the layer that its flags become.
const Name = "bootstrap.sh"

// Usage is the help text.
const Usage = `usage: bootstrap.sh [flags] CLUSTER

Configures this node and starts it. Each flag but the last also has a variable:
its name in capitals, with "_" for "-".

  --apiserver-endpoint URL        with the CA, saves calling DescribeCluster
  --b64-cluster-ca BASE64
  --cluster-id ID                 of a local cluster on an Outpost
  --enable-local-outpost BOOL
  --container-runtime containerd
  --containerd-config-file PATH
  --dns-cluster-ip IP[,IP]
  --ip-family ipv4|ipv6
  --service-ipv4-cidr CIDR
  --service-ipv6-cidr CIDR
  --kubelet-extra-args FLAGS
  --local-disks raid0|raid10|mount
  --use-max-pods BOOL             default: true
  --pause-container-account ID
  --pause-container-version TAG
  --aws-api-retry-attempts N      ignored
  --mount-bpf-fs BOOL             ignored
  --docker-config-json JSON       ignored
  --enable-docker-bridge BOOL     ignored
  --dry-run                       print the config, and change nothing
`

// ErrHelp is what Parse returns for -h and --help.
var ErrHelp = errors.New("help was asked for")

// Options is a parsed command line.
type Options struct {
	Cluster string
	// DryRun asks for the documents to be printed and not applied.
	DryRun bool
	// Ignored lists the unknown flags, which bootstrap.sh passes over in
	// silence. They deserve a warning.
	Ignored []string

	// values has every flag, by its name without hyphens.
	values     map[string]string
	pauseImage string
}

func variables() map[string]string {
	all := map[string]string{}
	for name := range strings.FieldsSeq(`apiserver-endpoint b64-cluster-ca cluster-id enable-local-outpost
		container-runtime containerd-config-file dns-cluster-ip ip-family service-ipv4-cidr service-ipv6-cidr
		kubelet-extra-args local-disks mount-bpf-fs use-max-pods pause-container-account pause-container-version
		aws-api-retry-attempts docker-config-json enable-docker-bridge`) {
		all[name] = strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	}
	return all
}

// Parse reads the arguments after the program's name. The cluster's name may
// stand anywhere, and a flag beats its variable.
func Parse(args []string, getenv func(string) string) (Options, error) {
	o := Options{values: map[string]string{}, pauseImage: getenv("PAUSE_CONTAINER_IMAGE")}
	for name, variable := range variables() {
		o.values[name] = getenv(variable)
	}
	// afterUnknown is a word that may be the name, or an unknown flag's value.
	afterUnknown, unknownAt := "", -2
	for i := 0; i < len(args); i++ {
		flag, value, hasValue := strings.Cut(args[i], "=")
		name, isLong := strings.CutPrefix(flag, "--")
		_, known := o.values[name]
		switch {
		case flag == "-h" || flag == "--help":
			return o, ErrHelp
		case args[i] == "--dry-run":
			o.DryRun = true
		case flag == "--dry-run":
			return o, errors.New("--dry-run takes no value")
		case isLong && known && hasValue:
			o.values[name] = value
		case isLong && known:
			i++
			if i == len(args) || strings.HasPrefix(args[i], "--") && name != "kubelet-extra-args" {
				return o, fmt.Errorf("%s has no value: is a variable in the script empty?", flag)
			}
			o.values[name] = args[i]
		case strings.HasPrefix(flag, "-"):
			o.Ignored = append(o.Ignored, flag)
			if !hasValue {
				unknownAt = i
			}
		case i == unknownAt+1:
			afterUnknown = cmp.Or(afterUnknown, args[i])
		default:
			o.Cluster = cmp.Or(o.Cluster, args[i])
		}
	}
	o.Cluster = cmp.Or(o.Cluster, afterUnknown)
	if o.Cluster == "" {
		return o, errors.New("the cluster's name is missing: run bootstrap.sh [flags] CLUSTER")
	}
	return o, nil
}
