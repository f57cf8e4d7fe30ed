package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

func text(name, content string) Entry {
	return Entry{name, func(_ context.Context, w io.Writer) error {
		_, err := io.Copy(w, strings.NewReader(content))
		return err
	}}
}

// unpacked writes a bundle, and returns its files and the size of its tar.
func unpacked(t testing.TB, limit int, secrets []string, entries ...Entry) (files map[string]string, size int) {
	t.Helper()
	var out bytes.Buffer
	if err := Write(t.Context(), &out, "b", entries, secrets, limit); err != nil {
		t.Fatal(err)
	}
	zipped, err := gzip.NewReader(&out)
	if err != nil {
		t.Fatal(err)
	}
	whole, _ := io.ReadAll(zipped)
	files = map[string]string{}
	for archive := tar.NewReader(bytes.NewReader(whole)); ; {
		header, err := archive.Next()
		if err != nil {
			return files, len(whole)
		}
		content, _ := io.ReadAll(archive)
		files[strings.TrimPrefix(header.Name, "b/")] = string(content)
	}
}

func TestSecretsOfKnownShapesAreHidden(t *testing.T) {
	for _, line := range []string{
		"proxy http://user:hunter2@proxy:3128 refused", "HTTPS_PROXY=http://user:a/b@hunter2@proxy", `password = "a \" hunter2"`, `auth = 'hunter2'`,
		`{"identitytoken": "hunter2"}`, `msg="config {\"Password\":\"hunter2\"}"`, "AWS_SECRET_ACCESS_KEY=hunter2", "--token=hunter2",
		"    token: hunter2", "    client-key-data: hunter2", "Authorization: Basic hunter2hunter2==", "k8s-aws-v1.hunter2", "eyJa.hunter2.c",
		"GET /blob?X-Amz-Signature=hunter2&x=1", "-----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY-----",
	} {
		if got := redact(line, nil); strings.Contains(got, "hunter2") {
			t.Errorf("%q became %q", line, got)
		}
	}
	for _, line := range []string{"getting a token: connection refused", "https://host/v2/pause@sha256:abc", `"authorization": {"mode": "Webhook"}`} {
		if got := redact(line, nil); got != line {
			t.Errorf("%q became %q", line, got)
		}
	}
}

func TestSizeIsBoundedAndNoSecretIsCutInTwo(t *testing.T) {
	const secret = "0123456789abcdefghij"
	log := strings.Repeat(secret+"\n", 2000) + "the end\n"
	for limit := 20000; limit < 20000+2*len(secret); limit++ {
		files, size := unpacked(t, limit, []string{secret}, text("short", "whole\n"), text("long", log), text("longer", log+log))
		if size > limit || files["short"] != "whole\n" || !strings.HasSuffix(files["long"], "the end\n") || !strings.HasPrefix(files["long"], cutNote) ||
			strings.Contains(files["long"]+files["longer"], "j\n") {
			t.Fatalf("with the limit %d: %d bytes, %.80q", limit, size, files)
		}
	}
}

func TestWhatCannotBeCollectedIsNoted(t *testing.T) {
	private := t.TempDir() + "/private"
	if err := os.WriteFile(private, []byte("hunter2"), 0o600); err != nil {
		t.Fatal(err)
	}
	files, _ := unpacked(t, 1<<20, nil, file(private), command("absent", "/absent"))
	if !strings.Contains(files["files"+private], "left out") || !strings.Contains(files["absent"], "no such file") {
		t.Errorf("got %q", files)
	}
}

func BenchmarkWrite(b *testing.B) {
	const line = `2030-01-01T00:00:00.000000+0000 node kubelet[812]: I0101 reconciler.go:251] "Volume started" volume="kube-api-access" pod="default/web"` + "\n"
	for _, lines := range []int{100, 50000} {
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			entry := text("log", strings.Repeat(line, lines))
			b.SetBytes(int64(len(line) * lines))
			for b.Loop() {
				unpacked(b, 32<<20, []string{"hunter2"}, entry)
			}
		})
	}
}
