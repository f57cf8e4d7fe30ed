package resource

import (
	"os"

	"golang.org/x/sys/unix"
)

// Withhold makes any other program that opens the file wait until Release, and
// reports whether it could. This is a kernel's lease, so the wait also ends when
// this process does, and after fs.lease-break-time, which is 45 seconds.
func (m *Machine) Withhold(path string) bool {
	file, err := os.OpenFile(m.Path(path), os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK); err != nil || !m.withheld.CompareAndSwap(nil, file) {
		_ = file.Close() // Nothing was written.
		return false
	}
	return true
}

// Release ends Withhold.
func (m *Machine) Release() {
	if file := m.withheld.Swap(nil); file != nil {
		_ = file.Close() // Nothing was written.
	}
}
