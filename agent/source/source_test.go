package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/test/fakecloud"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestASpoiltReplyIsAnErrorNotAChange(t *testing.T) {
	fake, _ := fakecloud.Start(t)
	fake.Update(func() { fake.Default.UserData, fake.Objects["bucket/a b#c.yaml"] = []byte("good"), []byte("good") })
	fake.PutParameter("/nodes/pool", "good")
	client := cloud.New(t.TempDir())
	for uri, op := range map[string]string{UserData: "imds:user-data", "s3://bucket/a b#c.yaml": "s3:", "ssm://nodes/pool": "ssm:"} {
		t.Run(op, func(t *testing.T) {
			t.Parallel()
			good, err := Read(t.Context(), client, uri)
			if err != nil || len(good) != 1 || string(good[0].Data) != "good" {
				t.Fatalf("got %+v, %v", good, err)
			}
			for _, fault := range everyFault() {
				fault.Op = op
				mend := fake.Inject(fault)
				ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
				got, err := Read(ctx, client, uri)
				if err == nil && !reflect.DeepEqual(got, good) {
					t.Errorf("under %+v got %+v, %v", fault, got, err)
				}
				cancel()
				mend()
			}
		})
	}
}

func TestAChangedObjectIsReadAgain(t *testing.T) {
	fake, _ := fakecloud.Start(t)
	client := cloud.New(t.TempDir())
	for _, content := range []string{"one", "one", "two"} {
		fake.Update(func() { fake.Objects["bucket/key"] = []byte(content) })
		if layers, err := Read(t.Context(), client, "s3://bucket/key"); err != nil || string(layers[0].Data) != content {
			t.Fatalf("got %q, %v; want %s", layers, err, content)
		}
	}
}

func TestFolderLeavesOutLeftovers(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{
		"20-b.yml", "10-a.yaml", "30-c.JSON", ".10-a.yaml.swp", ".#10-a.yaml", "#10-a.yaml#", "10-a.yaml~", "4913",
		"10-a.yaml.rpmnew", "10-a.yaml.dpkg-old", "10-a.yaml.bak", "10-a.yaml.tmp", "README",
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(name[:2]), 0o600))
	}
	must(t, os.Mkdir(dir+"/folder.yaml", 0o700))
	must(t, syscall.Mkfifo(dir+"/pipe.yaml", 0o600))
	for _, uri := range []string{dir, "file://" + dir, "file:" + dir} {
		layers, err := Read(t.Context(), nil, uri)
		must(t, err)
		got := ""
		for _, layer := range layers {
			got += string(layer.Data)
		}
		if got != "102030" {
			t.Errorf("%s gave %q", uri, layers)
		}
	}
}

func TestBadSourcesAreNamed(t *testing.T) {
	big, dangling := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(big+"/big.yaml", make([]byte, maxLayer+1), 0o600))
	must(t, os.Symlink("gone", dangling+"/link.yaml"))
	for uri, want := range map[string]string{
		big: "big.yaml is over the limit", dangling: "links to gone", "/dev/zero": "over the limit",
		"": "no config source", "s3://bucket": "no config source", "ssm:///": "no config source", "ftp://x/y": "no config source",
	} {
		if _, err := Read(t.Context(), nil, uri); err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q: got %v, want %s", uri, err, want)
		}
	}
	if _, err := Read(t.Context(), nil, big+"/absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing path gives %v", err)
	}
}

func BenchmarkReadFolder(b *testing.B) {
	for _, files := range []int{1, 1000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			dir := b.TempDir()
			for i := range files {
				must(b, os.WriteFile(fmt.Sprintf("%s/%d.yaml", dir, i), make([]byte, 1024), 0o600))
			}
			for b.Loop() {
				_, err := Read(b.Context(), nil, dir)
				must(b, err)
			}
		})
	}
}
