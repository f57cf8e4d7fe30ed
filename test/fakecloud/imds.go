package fakecloud

import (
	"crypto/rand"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	tokenHeader = "X-Aws-Ec2-Metadata-Token"
	ttlHeader   = "X-Aws-Ec2-Metadata-Token-Ttl-Seconds"
	maxTTL      = 21600
)

type session struct {
	instance *Instance
	expires  time.Time
}

// ExpireTokens ends every IMDS session, as a stop and start does.
func (c *Cloud) ExpireTokens() { c.Update(func() { clear(c.tokens) }) }

// imdsPath is the request's path without its version, which may be any.
func imdsPath(k *call) string {
	_, rest, _ := strings.Cut(path.Clean(k.URL.Path)[1:], "/")
	return rest
}

func (c *Cloud) serveIMDS(k *call) {
	name := imdsPath(k)
	if name == "api/token" {
		c.issueToken(k)
		return
	}
	if s := c.tokens[k.Header.Get(tokenHeader)]; s.instance != k.from || time.Now().After(s.expires) {
		k.reply.WriteHeader(http.StatusUnauthorized)
		return
	}
	tree := k.from.tree()
	value, ok := tree[name]
	if !ok {
		value = listing(tree, name)
	}
	if !ok && value == "" {
		k.reply.WriteHeader(http.StatusNotFound)
		return
	}
	k.reply.Header().Set("Date", time.Now().Add(k.from.ClockAhead).UTC().Format(http.TimeFormat))
	k.reply.Header().Set("Content-Type", "text/plain")
	_, _ = k.reply.WriteString(value)
}

func (c *Cloud) issueToken(k *call) {
	ttl, _ := strconv.Atoi(k.Header.Get(ttlHeader))
	switch {
	case k.Method != http.MethodPut:
		k.reply.WriteHeader(http.StatusMethodNotAllowed)
	case k.Header.Get("X-Forwarded-For") != "":
		k.reply.WriteHeader(http.StatusForbidden)
	case ttl < 1 || ttl > maxTTL:
		k.reply.WriteHeader(http.StatusBadRequest)
	default:
		token := rand.Text()
		c.tokens[token] = session{k.from, time.Now().Add(time.Duration(ttl) * time.Second)}
		k.reply.Header().Set(ttlHeader, strconv.Itoa(ttl))
		_, _ = k.reply.WriteString(token)
	}
}

// listing returns a folder's entries, a line each, with a slash after folders.
func listing(tree map[string]string, folder string) string {
	entries := map[string]bool{}
	for name := range tree {
		if rest, ok := strings.CutPrefix(name, folder+"/"); ok {
			entries[strings.SplitAfter(rest, "/")[0]] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(entries)), "\n")
}
