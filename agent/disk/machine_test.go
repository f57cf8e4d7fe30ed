package disk

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// imageSize is just over the least that mkfs.xfs accepts. The files are sparse.
const imageSize = 320 << 20

// A machine is a folder with a sysfs, and image files for devices.
type machine struct {
	*testing.T
	root  string
	disks int
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	return &machine{T: t, root: t.TempDir()}
}

func (m *machine) point() Point { return Point{Root: m.root, Path: "/mnt/data"} }

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) write(path, content string) {
	m.Helper()
	m.must(os.MkdirAll(filepath.Dir(path), 0o755))
	m.must(os.WriteFile(path, []byte(content), 0o644))
}

// attach adds an NVMe disk, and fills it by a script in which $0 is the disk.
func (m *machine) attach(model, serial, script string) Device {
	m.Helper()
	m.disks++
	d := Device{m.root, fmt.Sprintf("nvme%dn1", m.disks)}
	m.write(d.sysfs("dev"), fmt.Sprintf("259:%d\n", m.disks))
	m.write(d.sysfs("device/model"), model+"    \n")
	m.write(d.sysfs("device/serial"), serial+"\n")
	m.write(d.path(), "")
	m.must(os.Truncate(d.path(), imageSize))
	m.must(os.MkdirAll(m.root+byID, 0o755))
	m.must(os.Symlink("../../"+d.name, m.root+byID+"/nvme-Amazon_"+serial))
	if out, err := exec.Command("sh", "-ec", script, d.path()).CombinedOutput(); err != nil {
		m.Fatalf("%s: %v\n%s", script, err, out)
	}
	return d
}

func (m *machine) instanceStore(script string) Device {
	m.Helper()
	return m.attach(instanceStoreModel, fmt.Sprint("AWS", m.disks+1), script)
}

// member adds a disk with an md superblock of version 1.2, which mdadm would
// write only to a real device. Every byte of the array's UUID is id.
func (m *machine) member(name string, id byte) Device {
	m.Helper()
	d, block, order := m.instanceStore(""), make([]byte, 256), binary.LittleEndian
	order.PutUint32(block[0:], 0xa92b4efc)
	order.PutUint32(block[4:], 1)
	for i := range 16 {
		block[16+i] = id
	}
	copy(block[32:], name)
	order.PutUint64(block[144:], 8) // Where it is, in sectors.
	var sum uint64
	for i := 0; i < len(block); i += 4 {
		sum += uint64(order.Uint32(block[i:]))
	}
	order.PutUint32(block[216:], uint32(sum+sum>>32))

	file, err := os.OpenFile(d.path(), os.O_WRONLY, 0)
	m.must(err)
	defer file.Close()
	_, err = file.WriteAt(block, 4096)
	m.must(err)
	return d
}

// head returns a digest of the part of a disk that any signature would change.
func (m *machine) head(d Device) [32]byte {
	m.Helper()
	file, err := os.Open(d.path())
	m.must(err)
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, 1<<20))
	m.must(err)
	return sha256.Sum256(data)
}
