package install

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/resource/format"
	"github.com/nodeward/nodeward/agent/source"
)

func (i image) text(path string) string {
	content, _ := os.ReadFile(string(i) + path)
	return string(content)
}

func TestVariables(t *testing.T) {
	i := newImage(t, tree{EnvironmentFile: "# By hand.\nNODEWARD_LOG_LEVEL=debug\n"})
	want := func(vars map[string]string) {
		t.Helper()
		if got := format.ParseEnvironment(i.text(EnvironmentFile)); !maps.Equal(got, vars) {
			t.Errorf("got %q, want %q", got, vars)
		}
		i.want(t, tree{EnvironmentFile: "mode 600"})
	}
	i.install(t, Settings{Environ: []string{"HOME=/root"}})
	i.want(t, tree{EnvironmentFile: "# By hand."})
	vars := map[string]string{"NODEWARD_LOG_LEVEL": "debug"}
	want(vars)

	const odd = "a \"b\" $c `d` \\\nE=f\t "
	out := i.install(t, Settings{
		Environ: []string{
			"AWS_REGION=eu-west-1", "S3_ENDPOINT=http://s3", "https_proxy=http://me:hunter2@proxy", "NO_PROXY=x", "AWS_PAGER=", "ODD=" + odd,
			"AWS_ACCESS_KEY_ID=ASIA", "AWS_SECRET_ACCESS_KEY=hunter2", "AWS_SESSION_TOKEN=brief", "GITHUB_TOKEN=no", "GOPROXY=no",
		},
		Env: []string{"ODD", "NO_PROXY=", "A=b=c"},
	})
	maps.Copy(vars, map[string]string{"AWS_REGION": "eu-west-1", "S3_ENDPOINT": "http://s3", "https_proxy": "http://me:hunter2@proxy", "ODD": odd, "A": "b=c"})
	want(vars)
	if strings.Contains(out, "hunter2") || !strings.Contains(out, "keys are left out") {
		t.Errorf("install says:\n%s", out)
	}

	i.install(t, Settings{Environ: []string{"AWS_ACCESS_KEY_ID=AKIA", "AWS_SECRET_ACCESS_KEY=lasting"}, Env: []string{"ODD="}})
	vars["AWS_ACCESS_KEY_ID"], vars["AWS_SECRET_ACCESS_KEY"] = "AKIA", "lasting"
	delete(vars, "ODD")
	want(vars)
}

func TestSources(t *testing.T) {
	i := newImage(t)
	here, err := os.Getwd()
	check(t, err)
	odd := []string{`s3://b/100%% "$$k" \`, `/a\"`, "ssm:///pool"}
	for _, step := range []struct{ given, want []string }{
		{nil, []string{source.UserData}},
		{odd, odd},
		{nil, odd},
		{[]string{"node.yaml", source.UserData}, []string{here + "/node.yaml", source.UserData}},
		{[]string{source.UserData}, []string{source.UserData}},
	} {
		i.install(t, Settings{Sources: step.given})
		if got := parseSources(i.text(sourcesDropIn)); !slices.Equal(got, step.want) {
			t.Errorf("after %q the sources are %q, want %q", step.given, got, step.want)
		}
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	for words, c := range map[string]struct {
		settings Settings
		release  string
	}{
		"is no config source":       {settings: Settings{Sources: []string{"s3://bucket"}}},
		"could not read the source": {settings: Settings{Sources: []string{"/dev/fd/63"}}},
		"the source - later":        {settings: Settings{Sources: []string{"-"}}},
		"holds a control character": {settings: Settings{Sources: []string{"/a\nUser=nobody"}}},
		"is not NAME or NAME=VALUE": {settings: Settings{Env: []string{"http://me:hunter2@proxy"}}},
		"--preserve-env=UNSET":      {settings: Settings{Env: []string{"UNSET"}}},
		"carriage return":           {settings: Settings{Environ: []string{"HTTPS_PROXY=http://me:hunter2@proxy\r"}}},
		"not UTF-8":                 {settings: Settings{Env: []string{"A=\xff"}}},
		"Amazon Linux 2 is not":     {release: "ID=\"amzn\"\nVERSION_ID=\"2\"\nPRETTY_NAME=\"Amazon Linux 2\"\n"},
	} {
		i := newImage(t, tree{"/etc/os-release": c.release})
		before := i.read(t)
		if _, err := i.try(t, i.target(), c.settings); err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, words)
		}
		i.wantJust(t, before)
	}
}
