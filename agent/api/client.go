package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
)

// ErrNotRunning says that nothing listens on the socket.
var ErrNotRunning = errors.New("nodeward is not running: see `systemctl status nodeward`, or `nodeward doctor`")

// Client is the Agent behind the socket at this path.
type Client string

// Status implements Agent.
func (c Client) Status(ctx context.Context) (Status, error) {
	return call[Status](ctx, c, http.MethodGet, "status", nil)
}

// History implements Agent.
func (c Client) History(ctx context.Context) ([]Generation, error) {
	return call[[]Generation](ctx, c, http.MethodGet, "history", nil)
}

// Diff implements Agent.
func (c Client) Diff(ctx context.Context, r Diff) (Differences, error) {
	return post[Differences](ctx, c, "diff", r)
}

// Init implements Agent.
func (c Client) Init(ctx context.Context, r Init) (string, error) {
	return post[string](ctx, c, "init", r)
}

// Reconcile implements Agent.
func (c Client) Reconcile(ctx context.Context, r Reconcile) (string, error) {
	return post[string](ctx, c, "reconcile", r)
}

// Rollback implements Agent.
func (c Client) Rollback(ctx context.Context, r Rollback) (string, error) {
	return post[string](ctx, c, "rollback", r)
}

// Pause implements Agent.
func (c Client) Pause(ctx context.Context, r Pause) (string, error) {
	return post[string](ctx, c, "pause", r)
}

// Adopt implements Agent.
func (c Client) Adopt(ctx context.Context, r Adopt) (string, error) {
	return post[string](ctx, c, "adopt", r)
}

func post[Reply, Request any](ctx context.Context, c Client, verb string, request Request) (reply Reply, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	return call[Reply](ctx, c, http.MethodPost, verb, bytes.NewReader(body))
}

func call[Reply any](ctx context.Context, c Client, method, verb string, body io.Reader) (reply Reply, err error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", string(c))
	if err != nil {
		return reply, ErrNotRunning
	}
	defer conn.Close()
	request, err := http.NewRequestWithContext(ctx, method, "http://nodeward/"+verb, body)
	if err != nil {
		return reply, err
	}
	transport := http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil }}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return reply, fmt.Errorf("the agent did not answer: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		message, _ := io.ReadAll(response.Body)
		return reply, errors.New(strings.TrimSpace(string(message)))
	}
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply, err
}
