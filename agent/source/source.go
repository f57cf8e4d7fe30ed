// Package source fetches what steers a node: config documents, the instance's
// tags, and EC2's notices about the instance's future.
package source

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
)

// UserData is the URI of the instance's user data.
const UserData = "imds://user-data"

// Read returns a source's layers, in the order in which they are merged. The
// source is imds://user-data, s3://bucket/key, ssm:///name, a file or folder as
// a path or after file://, or - for standard input. An instance without user
// data and a folder without drop-ins have no layers; a path that does not exist
// is an error that is fs.ErrNotExist. A local source needs no client.
func Read(ctx context.Context, client *cloud.Client, uri string) ([]config.Layer, error) {
	if path, ok := Path(uri); ok {
		return readPath(path)
	}
	if err := Check(uri); err != nil {
		return nil, err
	}
	var (
		data []byte
		err  error
	)
	switch scheme, rest := split(uri); scheme {
	case "imds":
		data, err = client.UserData(ctx)
	case "s3":
		bucket, key, _ := strings.Cut(rest, "/")
		data, err = client.Object(ctx, bucket, key, maxLayer)
	case "ssm":
		var value string
		value, err = client.Parameter(ctx, ParameterName(rest))
		data = []byte(value)
	default:
		uri = "standard input"
		data, err = readAll(os.Stdin, uri)
	}
	if err != nil || len(data) == 0 {
		return nil, err
	}
	return []config.Layer{{Name: uri, Data: data}}, nil
}

// Check refuses a URI that Read would, whatever the source holds.
func Check(uri string) error {
	_, local := Path(uri)
	scheme, rest := split(uri)
	bucket, key, _ := strings.Cut(rest, "/")
	if local || uri == "-" || scheme == "imds" && strings.TrimSuffix(rest, "/") == "user-data" ||
		scheme == "s3" && bucket != "" && key != "" || scheme == "ssm" && strings.Trim(rest, "/") != "" {
		return nil
	}
	return fmt.Errorf("%q is no config source: use a path, file:///path, %s, s3://bucket/key, ssm:///name or -", uri, UserData)
}

// split takes what follows the scheme literally, as the AWS CLI does: a key or
// a file's name may hold #, ? and %.
func split(uri string) (scheme, rest string) {
	if scheme, rest, ok := strings.Cut(uri, "://"); ok && !strings.Contains(scheme, "/") {
		return strings.ToLower(scheme), rest
	}
	return "", uri
}

// ParameterName adds the slash that a name in a hierarchy must start with.
func ParameterName(name string) string {
	if strings.Contains(name, "/") && !strings.HasPrefix(name, "arn:") {
		return "/" + strings.TrimLeft(name, "/")
	}
	return name
}

// Path returns the path of a source that is a file or folder.
func Path(uri string) (path string, ok bool) {
	scheme, path := split(uri)
	if scheme == "" && strings.HasPrefix(uri, "file:/") {
		path = strings.TrimPrefix(uri, "file:")
	}
	return path, (scheme == "" || scheme == "file") && path != "" && uri != "-"
}

// Shared reports whether a change to the source reaches a whole fleet at once.
func Shared(uri string) bool {
	scheme, _ := split(uri)
	return scheme == "s3" || scheme == "ssm"
}

// NextPoll returns how long to wait before reading a Shared source again. An
// account may read 40 SSM parameters a second, of which 5,000 nodes take 17.
func NextPoll(uri string) time.Duration {
	mean := time.Minute
	if scheme, _ := split(uri); scheme == "ssm" {
		mean = 5 * time.Minute
	}
	return mean/2 + rand.N(mean)
}
