package main

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// trace runs argv until fatal accepts one of its steps, kills it, and returns that step.
func trace(argv []string, fatal func(step string) bool) (last string, err error) {
	runtime.LockOSThread() // The tracer is a thread.
	pid, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Ptrace: true},
	})
	if err != nil {
		return "", err
	}
	begun := map[int]string{} // by thread
	for first := true; ; first = false {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-1, &status, unix.WALL, nil)
		switch {
		case err != nil:
			return "", err
		case !status.Stopped() && thread == pid && last == "":
			return "", fmt.Errorf("%s ended by itself, with status %#x", argv[0], status)
		case !status.Stopped() && thread == pid:
			return last, nil
		case !status.Stopped() || last != "":
			continue
		case first:
			if err := unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_EXITKILL); err != nil {
				return "", err
			}
		}
		signal := status.StopSignal()
		if signal == unix.SIGTRAP|0x80 {
			if call := callOf(thread); call.op == unix.PTRACE_SYSCALL_INFO_ENTRY {
				begun[thread] = call.step(thread)
			} else if step := begun[thread]; step != "" && call.succeeded() && fatal(step) {
				last = step
				_ = unix.Kill(pid, unix.SIGKILL) // Wait4 tells.
				continue
			}
		}
		if signal&^0x80 == unix.SIGTRAP || signal == unix.SIGSTOP { // Tracing's own.
			signal = 0
		}
		_ = unix.PtraceSyscall(thread, int(signal)) // The thread may have ended.
	}
}

// call is the kernel's struct ptrace_syscall_info. On the way out, number is the result.
type call struct {
	op     uint8
	_      [23]byte
	number int64
	args   [6]uintptr
}

func callOf(thread int) (c call) {
	// A thread that has just ended leaves c empty.
	_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread), unsafe.Sizeof(c), uintptr(unsafe.Pointer(&c)), 0, 0)
	return c
}

func (c call) succeeded() bool { return c.op == unix.PTRACE_SYSCALL_INFO_EXIT && c.number >= 0 }

// job matches a method of systemd's, as a D-Bus message spells it.
var job = regexp.MustCompile(`\x00((Start|Stop|Restart|ResetFailed|StartTransient)Unit|Reload\w*|\w+ableUnitFiles)\x00`)

// step names a call that is about to change something, and is empty for any other.
func (c call) step(thread int) string {
	peek := func(address, size uintptr) []byte {
		data := make([]byte, min(size, 512))
		n, _ := unix.PtracePeekData(thread, address, data) // It may run past the end of a mapping.
		return data[:n]
	}
	path := func(arg int) string {
		text, _, _ := bytes.Cut(peek(c.args[arg], 200), []byte{0})
		return string(text)
	}
	switch c.number {
	case unix.SYS_OPENAT:
		if c.args[2]&(unix.O_EXCL|unix.O_TRUNC) != 0 {
			return "create " + path(1)
		}
	case unix.SYS_RENAMEAT:
		return "rename " + path(3)
	case unix.SYS_UNLINKAT:
		return "remove " + path(1)
	case unix.SYS_MKDIRAT:
		return "mkdir " + path(1)
	case unix.SYS_WRITE:
		if match := job.FindSubmatch(peek(c.args[1], c.args[2])); match != nil {
			return "systemd " + string(match[1])
		}
	}
	return ""
}
