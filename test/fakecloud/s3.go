package fakecloud

import (
	"crypto/sha256"
	"fmt"
	"net/http"
)

// Requests are path-style, as the SDKs make them to an endpoint that is an address.
func routeS3(k *call) (string, handler) {
	switch k.Method {
	case http.MethodGet:
		return "GetObject", (*Cloud).getObject
	case http.MethodPut:
		return "PutObject", (*Cloud).putObject
	}
	return k.Method, nil
}

func etag(data []byte) string { return fmt.Sprintf(`"%.16x"`, sha256.Sum256(data)) }

func (c *Cloud) getObject(k *call) {
	data, ok := c.Objects[k.URL.Path[1:]]
	if !ok {
		k.fail(http.StatusNotFound, "NoSuchKey", "The specified key does not exist.")
		return
	}
	k.reply.Header().Set("ETag", etag(data))
	if k.Header.Get("If-None-Match") == etag(data) {
		k.reply.WriteHeader(http.StatusNotModified)
		return
	}
	_, _ = k.reply.Write(data)
}

func (c *Cloud) putObject(k *call) {
	c.Objects[k.URL.Path[1:]] = k.body
	k.reply.Header().Set("ETag", etag(k.body))
}
