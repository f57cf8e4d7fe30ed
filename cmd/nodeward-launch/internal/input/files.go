// Package input turns the files that a user names into what a node is to get.
package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/shape"
	"github.com/nodeward/nodeward/agent/userdata"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/eksctl"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/payload"
)

// Files is what all the files hold.
type Files struct {
	// Cluster is the eksctl ClusterConfig among them, if there is one.
	Cluster *eksctl.Cluster
	// before and after are the files on either side of that.
	before, after contents
}

type contents struct {
	layers  []config.Layer
	scripts []payload.Part
}

// Read reads the files at paths, where "-" is stdin.
func Read(paths []string, stdin io.Reader) (*Files, error) {
	f := &Files{}
	for _, path := range paths {
		layer, err := ReadLayer(path, stdin)
		if err != nil {
			return nil, err
		}
		if err := f.add(layer); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// ReadLayer reads one file, but no more of it than shows that it is too large.
func ReadLayer(path string, stdin io.Reader) (layer config.Layer, err error) {
	layer.Name = "stdin"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return layer, err
		}
		defer file.Close()
		layer.Name, stdin = path, file
	}
	layer.Data, err = io.ReadAll(io.LimitReader(stdin, userdata.MaxSize+1))
	return layer, err
}

func (f *Files) add(layer config.Layer) error {
	parts, err := userdata.Decode(layer.Data)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", layer.Name, err)
	case len(parts) == 0:
		return fmt.Errorf("%s: is empty", layer.Name)
	case parts[0].Number > 0 && bytes.Contains(bytes.ToLower(layer.Data), []byte("merge-type:")):
		return fmt.Errorf("%s: has a Merge-Type header, which would be lost; use merge_how in the cloud-config itself", layer.Name)
	case parts[0].Number == 0 && parts[0].Documents:
		if layer.Data, err = f.takeCluster(layer.Name, parts[0].Body); err != nil || layer.Data == nil {
			return err
		}
	}
	side := &f.before
	if f.Cluster != nil {
		side = &f.after
	}
	side.layers = append(side.layers, layer)
	if contents, _ := payload.Open(layer); len(contents.Faults) > 0 { // It has been decoded once.
		return contents.Faults.Err()
	}
	for _, part := range parts {
		if !part.CloudInit || part.Documents {
			continue
		}
		if !utf8.Valid(part.Body) {
			return fmt.Errorf("%s: holds a script that is not UTF-8 text; save it as such", layer.Name)
		}
		side.scripts = append(side.scripts, payload.NewPart(part.Type, string(part.Body)))
	}
	return nil
}

// takeCluster reads the ClusterConfig among a file's documents, and returns the
// others on their own lines, or nil if there are none.
func (f *Files) takeCluster(name string, text []byte) (rest []byte, err error) {
	documents, problem := shape.Parse(text)
	if problem != nil {
		return nil, config.Fault{Source: name, Line: problem.Line, Message: problem.Message, Suggestion: problem.Suggestion}
	}
	lines := slices.Collect(bytes.Lines(text))
	for i, document := range documents {
		if !eksctl.Is(document) {
			continue
		}
		if f.Cluster != nil {
			return nil, errors.New(name + ": holds a second ClusterConfig; give one at a time")
		}
		if f.Cluster, err = eksctl.Read(name, document); err != nil || len(documents) == 1 {
			return nil, err
		}
		end := len(lines)
		if i+1 < len(documents) {
			end = documents[i+1].Line - 1
		}
		for n := document.Line - 1; n < min(end, len(lines)); n++ {
			lines[n] = []byte("---\n")
		}
	}
	return bytes.Join(lines, nil), nil
}
