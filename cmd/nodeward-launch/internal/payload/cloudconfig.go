package payload

import (
	"bytes"
	"encoding/base64"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/source"
)

// dropInPath sorts first, so that the image's own drop-ins win, as they do over MIME.
const dropInPath = source.DropIns + "/00-launch.yaml"

type cloudConfig struct {
	Files    []cloudFile `yaml:"write_files"`
	Commands []string    `yaml:"runcmd,omitempty"`
}

type cloudFile struct {
	Path        string `yaml:"path"`
	Permissions string `yaml:"permissions"`
	Encoding    string `yaml:"encoding,omitempty"`
	Content     string `yaml:"content"`
}

// newCloudFile keeps to text where YAML 1.1 and 1.2 read it alike.
func newCloudFile(path, permissions, content string) cloudFile {
	if strings.ContainsFunc(content, func(r rune) bool {
		return r != '\n' && r != '\t' && !unicode.IsPrint(r) || r == unicode.ReplacementChar
	}) {
		return cloudFile{path, permissions, "b64", base64.StdEncoding.EncodeToString([]byte(content))}
	}
	return cloudFile{path, permissions, "", content}
}

func (p Payload) cloudConfig() ([]byte, error) {
	text, err := config.Dump(p.Config)
	if err != nil {
		return nil, err
	}
	scripts, err := scriptFiles(p.Scripts, CloudConfig)
	if err != nil {
		return nil, err
	}
	c := cloudConfig{Files: []cloudFile{newCloudFile(dropInPath, "0600", string(text))}}
	for _, script := range scripts {
		c.Files, c.Commands = append(c.Files, newCloudFile(script.Path, "0700", script.Body)), append(c.Commands, script.Path)
	}
	out := bytes.NewBufferString("#cloud-config\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(c); err != nil {
		return nil, err
	}
	err = encoder.Close()
	return out.Bytes(), err
}
