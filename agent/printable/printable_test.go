package printable

import "testing"

func TestBlockAndLine(t *testing.T) {
	for _, c := range []struct{ text, block, line string }{
		{"größe\t1", "größe\t1", "größe\t1"},
		{"one\ntwo", "one\ntwo", "one; two"},
		{"\x1b[2J\r\u009b\u202e\u2028\xff", "�[2J�����", "�[2J�����"},
	} {
		if block, line := Block(c.text), Line(c.text); block != c.block || line != c.line {
			t.Errorf("%q: got %q and %q, want %q and %q", c.text, block, line, c.block, c.line)
		}
	}
}

func TestClip(t *testing.T) {
	for text, want := range map[string]string{"1234567": "1234567", "12345678": "1234...", "123ö5678": "123..."} {
		if got := Clip(text, 7); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
