package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// Uptime reads a clock that all processes share, that is never set, and that runs while the machine sleeps.
func Uptime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC_RAW, &now) // It cannot fail for this clock.
	return time.Duration(now.Nano())
}

// Boot tells one run of this machine's kernel from any other. It is empty where that is not known.
func Boot() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

// Check fails if other processes cannot be seen.
func Check() error {
	_, err := listPIDs()
	return err
}

func listPIDs() ([]int, error) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	pids := make([]int, len(all))
	for i := range all {
		pids[i] = int(all[i].Proc.P_pid)
	}
	return pids, err
}

// Find returns the process that runs under a PID.
func Find(pid int) (Process, bool) {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || info.Proc.P_stat == zombie {
		return Process{}, false
	}
	birth := info.Proc.P_starttime.Nano()
	return Process{
		ID: ID{PID: pid, Birth: birth}, Parent: int(info.Eproc.Ppid), Group: int(info.Eproc.Pgid),
		Name: unix.ByteSliceToString(info.Proc.P_comm[:]), Started: time.Unix(0, birth),
	}, true
}
