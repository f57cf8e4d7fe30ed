package bed

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// Do calls the API server as an administrator, with in and out as JSON unless they are nil.
// A PATCH is a JSON merge patch.
func (c *Cluster) Do(method, path string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	response, err := c.request(method, path, &body)
	if err != nil {
		return err
	}
	defer response.Close()
	if out == nil {
		return nil
	}
	return json.NewDecoder(response).Decode(out)
}

// Watch returns the stream of watch events, in JSON, for a collection such as /api/v1/nodes.
func (c *Cluster) Watch(collection, name string) (io.ReadCloser, error) {
	return c.request(http.MethodGet, collection+"?watch=true&resourceVersion=0&fieldSelector=metadata.name%3D"+name, http.NoBody)
}

func (c *Cluster) request(method, path string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequest(method, c.Endpoint+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		message, _ := io.ReadAll(response.Body) // The status is the error; this only adds to it.
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, bytes.TrimSpace(message))
	}
	return response.Body, nil
}

// Kubectl runs kubectl as an administrator, and returns what it printed.
func (c *Cluster) Kubectl(t T, args ...string) string {
	t.Helper()
	return Host(t, append([]string{Program(t, "kubectl"), "--kubeconfig=" + c.dir + "/kubeconfig", "--cache-dir=" + c.dir}, args...)...)
}
