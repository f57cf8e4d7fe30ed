package userdata

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func FuzzDecode(f *testing.F) {
	samples, _ := filepath.Glob("../../test/inputs/*.[mbg]*")
	for _, sample := range samples {
		if data, err := os.ReadFile(sample); err == nil && len(data) < 16<<10 {
			f.Add(data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		parts, err := Decode(data)
		for i, p := range parts {
			if err != nil || p.Line < 1 || p.Number != 0 && p.Number != i+1 || p.Documents && p.Mislabelled {
				t.Fatalf("part %d is %+v, with the error %v", i, p, err)
			}
		}
	})
}

// However parts are put together, saved and wrapped, the same come out.
func TestRoundTrip(t *testing.T) {
	lines := rapid.SliceOfN(rapid.StringMatching(`( {0,4}[a-zé#-][a-z:=é "'-]{0,20})?`), 0, 5)
	rapid.Check(t, func(t *rapid.T) {
		var want, parts []string
		for range rapid.IntRange(1, 4).Draw(t, "parts") {
			mediaType, body := NodeConfigType, nodeConfig
			if rapid.Bool().Draw(t, "script") {
				mediaType, body = "text/x-shellscript", script
			}
			body += strings.Join(lines.Draw(t, "lines"), "\n") + "\n"
			want = append(want, mediaType+"\n"+body)
			part := rapid.SampledFrom([]string{
				typed(mediaType, body),
				"Content-Type: " + mediaType + "\n" + body,
				"Content-Transfer-Encoding: base64\n" + typed(mediaType, encoded(body)),
				typed(mediaType+`; charset="us-ascii"`, encoded(zipped(body))),
			}).Draw(t, "part")
			if rapid.Bool().Draw(t, "nested") {
				part = multipart("INNER", part)
			}
			parts = append(parts, part)
		}
		data := wrapped(t, saved(t, multipart(rapid.SampledFrom([]string{"//", "==BOUNDARY==", "A B"}).Draw(t, "boundary"), parts...)))

		decoded, err := Decode([]byte(data))
		var got []string
		for _, p := range decoded {
			got = append(got, p.Type+"\n"+string(p.Body))
		}
		if err != nil || fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
			t.Fatalf("got %q, %v\nwant %q", got, err, want)
		}
	})
}

func saved(t *rapid.T, text string) string {
	text = regexp.MustCompile(`(?m)^.`).ReplaceAllString(text, rapid.SampledFrom([]string{"", "    ", "\t"}).Draw(t, "indent")+"$0")
	text = rapid.SampledFrom([]string{"", "\n", " \n\n"}).Draw(t, "lead") + text
	text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r", "\r\r\n"}).Draw(t, "line end"))
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	return rapid.SampledFrom([]string{text, "\ufeff" + text, little, big}).Draw(t, "encoding")
}

func wrapped(t *rapid.T, data string) string {
	for range rapid.IntRange(0, 3).Draw(t, "layers") {
		folded := regexp.MustCompile(`.{76}`).ReplaceAllString(encoded(data), "$0\r\n")
		data = rapid.SampledFrom([]string{zipped(data), encoded(data), folded, strings.TrimRight(encoded(data), "=")}).Draw(t, "layer")
	}
	return data
}
