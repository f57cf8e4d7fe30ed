package kube

import (
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/test/fakecloud"
)

// These tests stage replies that a real API server cannot be made to give. What
// it does give is tested in test/e2e.
func serve(t *testing.T, handle http.HandlerFunc) *Client {
	fakecloud.Start(t)
	server := httptest.NewTLSServer(handle)
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return New(config.Cluster{Name: "c", APIServerEndpoint: server.URL + "/", CertificateAuthority: ca}, "n", cloud.New(t.TempDir()))
}

func TestPingBelievesOnlyTheAPIServer(t *testing.T) {
	for _, c := range []struct {
		code int
		body string
		ok   bool
	}{
		{200, `{}`, true}, {404, `{"message": "nodes \"n\" not found"}`, true},
		{404, "<html>", false}, {200, "<html>", false}, {200, "", false}, {302, "", false}, {401, `{"message": "Unauthorized"}`, false},
	} {
		client := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.code)
			_, _ = io.WriteString(w, c.body)
		})
		if err := client.Ping(t.Context()); (err == nil) != c.ok || errors.Is(err, ErrNotRegistered) {
			t.Errorf("%d %s: got %v", c.code, c.body, err)
		}
	}
}

func TestEventsAreBounded(t *testing.T) {
	var sent, largest atomic.Int64
	var down atomic.Bool
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		sent.Add(1)
		largest.Store(max(largest.Load(), r.ContentLength))
		_, _ = io.WriteString(w, "{}")
	})
	for _, isDown := range []bool{true, false} {
		down.Store(isDown)
		for range 20 {
			if err := client.Event(t.Context(), Warning, "Storm", strings.Repeat("é", 5000)); (err != nil) != isDown {
				t.Fatalf("got %v", err)
			}
		}
	}
	if err := client.Event(t.Context(), Warning, "Other", ""); err != nil || sent.Load() != eventBurst+1 || largest.Load() > 1500 {
		t.Errorf("%d Events of up to %d bytes, %v", sent.Load(), largest.Load(), err)
	}
}
