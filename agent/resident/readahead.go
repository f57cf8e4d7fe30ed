package resident

import (
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// readAhead has the kernel fetch programs that the boot is about to run. A volume
// that is still loading from its snapshot serves many reads at once in the time
// of one, and a program that pages itself in makes them one by one.
func readAhead(programs ...string) {
	const chunk = 128 << 10 // The kernel cuts a request down to the disk's read-ahead.
	for _, name := range programs {
		path, _ := exec.LookPath(name)
		file, err := os.Open(path)
		if err != nil {
			continue // The loop says what is missing.
		}
		if info, err := file.Stat(); err == nil {
			for offset := int64(0); offset < info.Size(); offset += chunk {
				_ = unix.Fadvise(int(file.Fd()), offset, chunk, unix.FADV_WILLNEED) // It is only advice.
			}
		}
		_ = file.Close()
	}
}
