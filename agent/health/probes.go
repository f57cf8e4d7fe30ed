// Package health has the probes of a node's health, and the budget for
// restarting what fails them.
package health

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"
)

// kubelet listens here, whatever its root folder, once its container manager has
// started: the last step at which a bad config kills it. Its /healthz answers earlier.
const devicePluginSocket = "/var/lib/kubelet/device-plugins/kubelet.sock"

// Kubelet returns nil if kubelet has started and is not frozen. address is that
// of its /healthz, which may be switched off, or moved by someone else's drop-in.
func Kubelet(ctx context.Context, address string) error {
	if !listens(ctx, devicePluginSocket) {
		return errors.New("kubelet has not started its container manager")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/healthz", nil)
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return nil
	} else if err != nil {
		return fmt.Errorf("kubelet does not answer on %s: %w", address, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("kubelet's /healthz answers %s", response.Status)
	}
	return nil
}

func listens(ctx context.Context, socket string) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	return err == nil && conn.Close() == nil
}

// DefaultRoute returns nil if the main table has one, in either family. It reads
// the kernel's tables under proc.
func DefaultRoute(proc string) error {
	// Each table has a route a line, with the destination and its mask in hex.
	v4, _ := os.ReadFile(proc + "/net/route")
	for line := range strings.Lines(string(v4)) {
		if f := strings.Fields(line); len(f) > 7 && f[1] == "00000000" && f[7] == "00000000" {
			return nil
		}
	}
	v6, _ := os.ReadFile(proc + "/net/ipv6_route")
	for line := range strings.Lines(string(v6)) {
		if f := strings.Fields(line); len(f) > 9 && f[1] == "00" && f[9] != "lo" {
			return nil
		}
	}
	return errors.New("there is no default route")
}

// DiskSpace returns nil if each folder's file system can be written, and has this
// percentage of its space and 5% of its inodes free. kubelet evicts pods below 10%.
func DiskSpace(percent uint64, folders ...string) error {
	const readOnly = 1 // ST_RDONLY
	for _, folder := range folders {
		var disk syscall.Statfs_t
		switch err := syscall.Statfs(folder, &disk); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return fmt.Errorf("the disk of %s does not answer: %w", folder, err)
		case disk.Flags&readOnly != 0:
			return fmt.Errorf("the disk of %s is read-only", folder)
		case disk.Bavail*100 < disk.Blocks*percent:
			return fmt.Errorf("the disk of %s has under %d%% of its space free", folder, percent)
		case disk.Ffree < disk.Files/20:
			return fmt.Errorf("the disk of %s has under 5%% of its inodes free", folder)
		}
	}
	return nil
}

// Certificates returns when the first of these files expires, and an error if one
// has under 5% of its life left: kubelet renews its own with 10% to 30% left. A
// file lasts as long as its newest certificate, and a missing one is no fault.
func Certificates(now time.Time, paths ...string) (expiry time.Time, err error) {
	for _, path := range paths {
		newest := newestCertificate(path)
		if newest == nil {
			continue
		}
		if expiry.IsZero() || newest.NotAfter.Before(expiry) {
			expiry = newest.NotAfter
		}
		if newest.NotAfter.Sub(now) < newest.NotAfter.Sub(newest.NotBefore)/20 {
			err = fmt.Errorf("the certificate in %s is valid only until %s", path, newest.NotAfter.UTC().Format(time.RFC3339))
		}
	}
	return expiry, err
}

func newestCertificate(path string) (newest *x509.Certificate) {
	data, _ := os.ReadFile(path)
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil && (newest == nil || cert.NotAfter.After(newest.NotAfter)) {
			newest = cert
		}
	}
	return newest
}
