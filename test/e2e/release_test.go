package e2e

import (
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

// script runs a shell script beside the nodes, in the checkout, with the arguments as $1 and on.
func script(t *testing.T, text string, args ...string) string {
	t.Helper()
	return bed.Host(t, append([]string{"bash", "-euc", "cd ../..; " + text, "bash"}, args...)...)
}

// TestRelease tests what make package builds. The second build is of a copy with another path,
// umask and times.
func TestRelease(t *testing.T) {
	bed.Soak(t)
	dir := t.TempDir()
	script(t, `make package VERSION=1.0.0 DIST="$1/first"
		umask 077; mkdir "$1/copy"; git ls-files -zco --exclude-standard | xargs -0 cp -P --parents -t "$1/copy"
		export SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) TZ=Asia/Tokyo
		make -C "$1/copy" package VERSION=1.0.0 DIST="$1/second"
		make -C "$1/copy" package VERSION=1.0.1 DIST="$1/next" ARCHES=amd64`, dir)

	t.Run("reproducible", func(t *testing.T) {
		t.Log(script(t, `cd "$1/second"; sha256sum --quiet --check ../first/SHA256SUMS; cat SHA256SUMS`, dir))
	})
	t.Run("lint", func(t *testing.T) {
		t.Log(script(t, `lintian --allow-root --fail-on error "$1"/first/*.deb >&2
			rpmlint -c packaging/rpmlint.toml "$1"/first/*.rpm`, dir))
	})
	for name, c := range map[string]struct{ file, install, remove string }{
		"dpkg": {"nodeward_VERSION-1_amd64.deb", "dpkg -i", "dpkg --remove nodeward"},
		"rpm":  {"nodeward-VERSION-1.x86_64.rpm", "rpm -U --nodeps", "rpm -e nodeward"}, // Its database knows of no systemd.
	} {
		t.Run(name, func(t *testing.T) {
			n := bed.Container(t, shortTokens())
			n.CopyIn(t, dir+"/first/"+strings.Replace(c.file, "VERSION", "1.0.0", 1), "/root/first")
			n.CopyIn(t, dir+"/next/"+strings.Replace(c.file, "VERSION", "1.0.1", 1), "/root/next")
			upgrade := c.install + " /root/next; nodeward status --json | grep -F 1.0.1"
			wantPackageLife(t, n, packageManager{c.install + " /root/first", upgrade, c.remove})
		})
	}
}

// TestGoInstall builds the last commit as a user would, with no checkout.
func TestGoInstall(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	dir := t.TempDir()
	script(t, `git -c safe.directory='*' clone -q --bare . "$1/nodeward.git"; cd "$1"
		export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$1/nodeward.git.insteadOf" GIT_CONFIG_VALUE_0=https://github.com/nodeward/nodeward
		export GOPROXY="file://$(go env GOMODCACHE)/cache/download" GONOPROXY=github.com/nodeward GOSUMDB=off GOBIN="$1" CGO_ENABLED=0
		go install -trimpath "github.com/nodeward/nodeward/cmd/nodeward@$(git -C nodeward.git rev-parse HEAD)"`, dir)
	n := bed.Container(t)
	n.CopyIn(t, dir+"/nodeward", "/root/go/bin/nodeward")
	t.Log(n.Run(t, "/root/go/bin/nodeward install; rm -r /root/go; systemctl start nodeward; nodeward version"))
	n.WaitReady(t)
	n.WaitState(t, "ready")
	n.RunPod(t)
}
