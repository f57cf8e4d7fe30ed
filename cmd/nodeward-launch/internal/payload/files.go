package payload

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/vincent-petithory/dataurl"
	"go.yaml.in/yaml/v3"

	"github.com/nodeward/nodeward/agent/userdata"
)

// takeFiles takes the content of write_files out of a cloud-config.
func takeFiles(root *yaml.Node) (files []file) {
	budget := userdata.MaxSize
	for pair := range slices.Chunk(root.Content, 2) {
		if pair[0].Value != "write_files" {
			continue
		}
		for _, item := range pair[len(pair)-1].Content {
			var f cloudFile
			if item.Decode(&f) != nil {
				continue
			}
			content := []byte(f.Content)
			if decoded, err := userdata.DecodeBase64(content); err == nil && strings.HasSuffix(f.Encoding, "64") {
				content = decoded
			}
			mode, err := strconv.ParseUint(f.Permissions, 0, 32)
			files = append(files, file{f.Path, expand(content, &budget), err == nil && mode&0o004 == 0})
			if i := slices.IndexFunc(item.Content, func(n *yaml.Node) bool { return n.Value == "content" }); i >= 0 && i%2 == 0 {
				item.Content = slices.Delete(item.Content, i, i+2)
			}
		}
	}
	return files
}

// ignitionFiles returns the files and units of an Ignition config of spec 3, and
// then, with no path, all else that it says.
func ignitionFiles(text []byte) (files []file, ok bool) {
	var c types.Config
	var rest map[string]any
	if len(text) > userdata.MaxSize || json.Unmarshal(text, &rest) != nil || rest["ignition"] == nil {
		return nil, false
	}
	_ = json.Unmarshal(text, &c) // Of another spec, take what fits.
	budget := userdata.MaxSize
	for _, f := range c.Storage.Files {
		if f.Contents.Source == nil {
			continue
		}
		if data, err := dataurl.DecodeString(*f.Contents.Source); err == nil {
			files = append(files, file{f.Path, expand(data.Data, &budget), f.Mode != nil && *f.Mode&0o004 == 0})
		}
	}
	out, _ := yaml.Marshal(withoutData(rest)) // It came from JSON.
	return append([]file{{content: string(out)}}, files...), true
}

// withoutData drops empty objects, and the data in URLs, where a secret would go unseen.
func withoutData(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			v[key] = withoutData(v[key])
			if v[key] == nil {
				delete(v, key)
			}
		}
		if len(v) == 0 {
			return nil
		}
	case []any:
		for i := range v {
			v[i] = withoutData(v[i])
		}
	case string:
		if strings.HasPrefix(v, "data:") {
			return "data:..."
		}
	}
	return value
}

// expand undoes gzip, as far as the budget for all of one config's files goes.
func expand(data []byte, budget *int) string {
	if r, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		data, _ = io.ReadAll(io.LimitReader(r, int64(*budget))) // What can be read is shown.
		*budget -= len(data)
	}
	return string(data)
}
