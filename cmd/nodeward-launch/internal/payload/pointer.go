package payload

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config"
)

// Folder is a place in S3.
type Folder struct{ Bucket, Prefix string }

// UnmarshalText reads s3://bucket/prefix.
func (f *Folder) UnmarshalText(text []byte) error {
	match := regexp.MustCompile(`^s3://([a-z0-9][a-z0-9.-]+)((?:/[\w.=-]*)*)$`).FindStringSubmatch(string(text))
	if match == nil {
		return errors.New("wants s3://bucket/prefix, with letters, digits and / . _ = - in the prefix")
	}
	f.Bucket, f.Prefix = match[1], strings.Trim(path.Clean("/"+match[2]), "/")
	return nil
}

// Point moves p's config into an object, which is to be stored under key, and
// returns the payload that points to it. That keeps the scripts, which only
// cloud-init can run, and the sources, which a fetched config may not list. It
// repeats the variables that the node may need to reach S3.
func (p Payload) Point(folder Folder) (pointer Payload, key string, object []byte, err error) {
	moved := p.Config.Clone()
	moved.Agent.Sources = nil
	if object, err = config.Dump(moved); err != nil {
		return pointer, "", nil, err
	}
	key = path.Join(folder.Prefix, fmt.Sprintf("%x.yaml", sha256.Sum256(object)))
	uri := "s3://" + folder.Bucket + "/" + key

	pointer.Scripts = p.Scripts
	pointer.Config.Agent.Sources = slices.Concat([]string{uri}, p.Config.Agent.Sources)
	variables := maps.Clone(moved.Node.Instance.Environment["default"])
	maps.DeleteFunc(variables, func(name, _ string) bool {
		return !strings.HasSuffix(strings.ToUpper(name), "_PROXY") && !strings.HasPrefix(name, "AWS_")
	})
	if len(variables) > 0 {
		pointer.Config.Node.Instance.Environment = map[string]map[string]string{"default": variables}
	}
	return pointer, key, object, readsAs(moved, []config.Layer{{Name: uri, Data: object}})
}
