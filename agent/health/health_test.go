package health

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"testing"
	"time"
)

func TestSpend(t *testing.T) {
	start := time.Now()
	var restarts []time.Time
	now := start
	for _, want := range []time.Duration{0, 30 * time.Second, 90 * time.Second, 210 * time.Second, 450 * time.Second, time.Hour} {
		var wait time.Duration
		for restarts, wait = Spend(restarts, now); wait > 0; restarts, wait = Spend(restarts, now) {
			now = now.Add(wait)
		}
		if got := now.Sub(start); got != want {
			t.Fatalf("a restart after %v, want %v", got, want)
		}
	}
	if _, wait := Spend(restarts, start.AddDate(-1, 0, 0)); wait > 0 {
		t.Errorf("a clock that was set back costs %v", wait)
	}
}

func TestDefaultRoute(t *testing.T) {
	const zero = "00000000000000000000000000000000"
	const reject = zero + " 00 " + zero + " 00 " + zero + " ffffffff 00000001 00000000 00200200 lo\n"
	for name, c := range map[string]struct {
		v4, v6 string
		want   bool
	}{
		"IPv4":           {v4: "ens5 00000000 0100000A 0003 0 0 100 00000000 0 0 0", want: true},
		"IPv6":           {v6: reject + zero + " 00 " + zero + " 00 fe800000000000000000000000000001 00000400 00000001 00000000 00000003 ens5", want: true},
		"a subnet alone": {v4: "ens5 0000000A 00000000 0001 0 0 100 00FFFFFF 0 0 0", v6: reject},
	} {
		proc := t.TempDir()
		if os.Mkdir(proc+"/net", 0o755) != nil || os.WriteFile(proc+"/net/route", []byte(c.v4), 0o644) != nil || os.WriteFile(proc+"/net/ipv6_route", []byte(c.v6), 0o644) != nil {
			t.Fatal("cannot write the tables")
		}
		if err := DefaultRoute(proc); (err == nil) != c.want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCertificates(t *testing.T) {
	now := time.Now().Truncate(time.Second)
	file := func(daysLeft ...int) string {
		var data []byte
		for _, days := range daysLeft {
			public, key, _ := ed25519.GenerateKey(rand.Reader)
			template := &x509.Certificate{NotBefore: now.AddDate(0, 0, days-100), NotAfter: now.AddDate(0, 0, days)}
			der, _ := x509.CreateCertificate(rand.Reader, template, template, public, key)
			data = append(data, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
		}
		path := t.TempDir() + "/cert.pem"
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	if expiry, err := Certificates(now, file(-1, 90), file(10), "/no/such"); err != nil || !expiry.Equal(now.AddDate(0, 0, 10)) {
		t.Errorf("a rotated CA and a certificate that is due for renewal: %v, %v", expiry, err)
	}
	if _, err := Certificates(now, file(4)); err == nil {
		t.Error("a certificate that was not renewed passes")
	}
}
