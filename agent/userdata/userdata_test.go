package userdata

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const (
	nodeConfig = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n"
	script     = "#!/bin/sh\ndate\n"
)

func zipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func typed(mediaType, body string) string { return "Content-Type: " + mediaType + "\n\n" + body }

func multipart(boundary string, parts ...string) string {
	text := fmt.Sprintf("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=%q\n\n", boundary)
	for _, part := range parts {
		text += "--" + boundary + "\n" + part + "\n"
	}
	return text + "--" + boundary + "--\n"
}

// summary says what becomes of each part, and on which line it starts.
func summary(parts []Part) (lines []string) {
	for _, p := range parts {
		use := ""
		for i, is := range []bool{p.Documents, p.CloudInit, p.Mislabelled} {
			if is {
				use += []string{" ours", " cloud-init", " mislabelled"}[i]
			}
		}
		lines = append(lines, fmt.Sprintf("%d:%d%s", p.Number, p.Line, use))
	}
	return lines
}

func TestDecode(t *testing.T) {
	ours, theirs := typed(NodeConfigType, nodeConfig), typed("text/x-shellscript", script)
	writer := "#cloud-config\nwrite_files:\n- content: |\n    kind: NodeConfig\n"
	for name, c := range map[string]struct {
		data string
		want []string
	}{
		"blank":                    {" \r\n\n", nil},
		"a document":               {nodeConfig, []string{"0:1 ours"}},
		"a script":                 {script, []string{"0:1 cloud-init"}},
		"a cloud-config":           {writer, []string{"0:1 cloud-init"}},
		"a document under a mark":  {"#cloud-config\n" + nodeConfig, []string{"0:1 ours cloud-init"}},
		"two parts":                {multipart("B", theirs, ours), []string{"1:7 cloud-init", "2:13 ours"}},
		"blank lines before MIME":  {"\n\n" + multipart("B", ours), []string{"1:9 ours"}},
		"nested":                   {multipart("A", multipart("B", theirs), ours), []string{"1:11 cloud-init", "2:19 ours"}},
		"a boundary within one":    {multipart("B", multipart("B2", ours)), []string{"1:11 ours"}},
		"two files joined":         {multipart("B", theirs) + multipart("B", ours), []string{"1:7 cloud-init", "2:17 ours"}},
		"two boundaries joined":    {multipart("A", theirs) + multipart("B", ours), []string{"1:7 cloud-init", "2:17 ours"}},
		"a folded header":          {strings.Replace(multipart("B", ours), "; ", ";\n\t", 1), []string{"1:8 ours"}},
		"capitals":                 {multipart("B", "CONTENT-TYPE: Application/Node.EKS.aws; charset=utf-8\n\n"+nodeConfig), []string{"1:7 ours"}},
		"one part, no multipart":   {ours, []string{"1:3 ours"}},
		"a wrong type":             {multipart("B", typed("text/plain", nodeConfig)), []string{"1:7 cloud-init mislabelled"}},
		"a part that writes one":   {multipart("B", typed("text/cloud-config", writer)), []string{"1:7 cloud-init"}},
		"an empty script":          {multipart("B", typed("text/x-shellscript", ""), ours), []string{"1:7", "2:11 ours"}},
		"an encoded part":          {multipart("B", typed(NodeConfigType, encoded(zipped(nodeConfig)))), []string{"1:1 ours"}},
		"another's damaged part":   {multipart("B", typed("application/x-gzip", encoded(zipped(script)[:20])), ours), []string{"1:7 cloud-init", "2:11 ours"}},
		"gzip with a line break":   {zipped(nodeConfig) + "\n", []string{"0:1 ours"}},
		"a one-word script's part": {multipart("B", typed("text/x-shellscript", "date")), []string{"1:7 cloud-init"}},
	} {
		t.Run(name, func(t *testing.T) {
			parts, err := Decode([]byte(c.data))
			if got := summary(parts); err != nil || !reflect.DeepEqual(got, c.want) {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for want, data := range map[string]string{
		"Bottlerocket":      "# cluster\n[settings.kubernetes]\ncluster-name = 'a'\n",
		"Windows":           encoded("<powershell>\n</powershell>"),
		"Ignition":          `{"ignition": {"version": "3.4.0"}}`,
		"is damaged gzip":   zipped(nodeConfig)[:25],
		"number 2, that is": multipart("B", typed("text/plain", "a b"), typed(NodeConfigType, encoded(zipped(nodeConfig)[:25]))),
		"no boundary":       "Content-Type: multipart/mixed\n\n--B\n",
		"with --A":          strings.Replace(multipart("B", script), `"B"`, "A", 1),
	} {
		if _, err := Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error with %q", err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	wrap := func(times int, in func(depth int, text string) string) string {
		text := typed(NodeConfigType, nodeConfig)
		for depth := range times {
			text = in(depth, text)
		}
		return text
	}
	for name, c := range map[string]struct {
		build func(n int) string
		limit int
		want  error
	}{
		"size": {func(n int) string { return strings.Repeat("#", n) }, MaxSize, ErrTooLarge},
		"gzip": {func(n int) string { return zipped(strings.Repeat("#", n)) }, MaxSize, ErrTooLarge},
		"gzip parts": {func(n int) string {
			return multipart("B", typed("a/b", encoded(zipped(strings.Repeat("#", n/2)))), typed("a/b", encoded(zipped(strings.Repeat("#", n-n/2)))))
		}, MaxSize, ErrTooLarge},
		"base64": {func(n int) string { return wrap(n, func(_ int, s string) string { return encoded(s) }) }, MaxDepth, ErrTooDeep},
		"MIME": {func(n int) string {
			return wrap(n, func(i int, s string) string { return multipart(fmt.Sprint("B", i), s) })
		}, MaxDepth, ErrTooDeep},
		"parts": {func(n int) string {
			return multipart("B", strings.Split(strings.Repeat("\x00"+script, n), "\x00")[1:]...)
		}, MaxParts, ErrTooManyParts},
	} {
		if _, err := Decode([]byte(c.build(c.limit))); err != nil {
			t.Errorf("%s at the limit: %v", name, err)
		}
		if _, err := Decode([]byte(c.build(c.limit + 1))); !errors.Is(err, c.want) {
			t.Errorf("%s past the limit: got %v", name, err)
		}
	}
}
