package stdio

import "syscall"

// ownGroup also has the kernel end the process should the bridge be killed outright.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
