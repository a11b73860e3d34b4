package resident

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// Trim unmaps the pages of the program's file. They stay in the kernel's cache until it wants the
// room, and those that are still needed come back when they are touched.
func Trim() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	mappings, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		return err
	}
	var start, end uintptr
	var readOnly bool
	for line := range strings.Lines(string(mappings)) {
		switch fields := strings.Fields(line); {
		case !strings.HasSuffix(fields[0], ":"): // a mapping's heading
			_, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			readOnly = err == nil && !strings.Contains(fields[1], "w") && strings.HasSuffix(line, " "+program+"\n")
		// Anonymous pages differ from the file, as a loader's relocations do, and would be lost.
		case readOnly && fields[0] == "Anonymous:" && fields[1] == "0":
			if _, _, errno := syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_DONTNEED); errno != 0 {
				return os.NewSyscallError("madvise", errno)
			}
		}
	}
	return nil
}
