package systemd

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/godbus/dbus/v5"
)

func message(t testing.TB, kind dbus.Type, path dbus.ObjectPath, member, body string) []byte {
	m := dbus.Message{Type: kind, Body: []any{body}, Headers: map[dbus.HeaderField]dbus.Variant{
		dbus.FieldPath: dbus.MakeVariant(path), dbus.FieldInterface: dbus.MakeVariant("a.b"), dbus.FieldMember: dbus.MakeVariant(member),
		dbus.FieldReplySerial: dbus.MakeVariant(uint32(1)), dbus.FieldSignature: dbus.MakeVariant(dbus.SignatureOf("")),
	}}
	var out bytes.Buffer
	if err := m.EncodeTo(&out, binary.LittleEndian); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func sift(stream io.Reader) (passed []byte, units []string) {
	passed, _ = io.ReadAll(newSieve(struct {
		io.Reader
		io.WriteCloser
	}{Reader: stream}, func(unit string) { units = append(units, unit) }))
	return passed, units
}

func TestSieve(t *testing.T) {
	const unit = "/org/freedesktop/systemd1/unit/cloud_2dfinal_2eservice"
	large := strings.Repeat("l", 100_000)
	greeting := []byte("REJECTED EXTERNAL ANONYMOUS\r\nOK 1234\r\n")
	reply, job := message(t, dbus.TypeMethodReply, unit, "X", large), message(t, dbus.TypeSignal, "/", "JobRemoved", "done")
	stream := slices.Concat(greeting, message(t, dbus.TypeSignal, unit, "PropertiesChanged", large), reply, message(t, dbus.TypeSignal, "/", "JobNew", unit), job)
	for _, reader := range []io.Reader{bytes.NewReader(stream), iotest.OneByteReader(bytes.NewReader(stream))} {
		passed, units := sift(reader)
		if !bytes.Equal(passed, slices.Concat(greeting, reply, job)) || !slices.Equal(units, []string{"cloud-final.service"}) {
			t.Errorf("%d bytes passed, and %q changed", len(passed), units)
		}
	}
}

func FuzzSieve(f *testing.F) {
	f.Add(message(f, dbus.TypeSignal, "/org/freedesktop/systemd1/unit/a", "PropertiesChanged", ""))
	f.Fuzz(func(t *testing.T, stream []byte) {
		if passed, _ := sift(bytes.NewReader(stream)); len(passed) > len(stream) {
			t.Errorf("%d bytes in, %d out", len(stream), len(passed))
		}
	})
}
