package cloud

import (
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// SetEnvironment gives the client config's variables, in place of the last ones.
// Those that start with AWS_ go into the process's environment, which is the
// only place where the SDK looks for most of them.
func (c *Client) SetEnvironment(vars map[string]string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if maps.Equal(vars, c.vars) {
		return
	}
	c.vars = maps.Clone(vars)
	for name, old := range c.shadowed {
		if old == nil {
			_ = os.Unsetenv(name)
		} else {
			_ = os.Setenv(name, *old)
		}
		delete(c.shadowed, name)
		c.settings = nil
	}
	for name, value := range vars {
		if !strings.HasPrefix(name, "AWS_") {
			continue
		}
		c.shadowed[name] = nil
		if old, ok := os.LookupEnv(name); ok {
			c.shadowed[name] = &old
		}
		_ = os.Setenv(name, value) // Only a name that config's validation refuses can fail.
		c.settings = nil
	}
}

// Proxy is an http.Transport's Proxy. Each setting comes from config, else from
// /etc/environment, else from the process, and is read anew for each request:
// a boot script may set the proxy after the first call has failed.
func (c *Client) Proxy(request *http.Request) (*url.URL, error) {
	c.mu.Lock()
	vars := c.vars
	c.mu.Unlock()
	system, _ := os.ReadFile(filepath.Join("/", c.root, "etc/environment"))
	layers := []map[string]string{vars, assignments(string(system)), assignments(strings.Join(os.Environ(), "\n"))}
	setting := func(name string) string {
		for _, layer := range layers {
			upper, hasUpper := layer[name]
			lower, hasLower := layer[strings.ToLower(name)]
			if upper != "" {
				return upper
			} else if hasUpper || hasLower {
				return lower
			}
		}
		return ""
	}
	proxies := httpproxy.Config{HTTPProxy: setting("HTTP_PROXY"), HTTPSProxy: setting("HTTPS_PROXY"), NoProxy: setting("NO_PROXY")}
	return proxies.ProxyFunc()(request.URL)
}

// assignments reads NAME=value lines as pam_env does, with export and quotes.
func assignments(text string) map[string]string {
	vars := map[string]string{}
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if name, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "="); ok {
			value, _, _ = strings.Cut(value, " #")
			vars[strings.TrimSpace(name)] = strings.Trim(value, "\"' \t")
		}
	}
	return vars
}
