//go:build unix

package plugin

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives a plugin its own process group, because some leave children behind.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
}

func killTree(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
