package proc

import (
	"context"
	"path/filepath"
	"time"
	"unsafe"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/windows"
)

// Uptime reads a clock that all processes share, that is never set, and that runs while the machine sleeps.
func Uptime() time.Duration { return windows.DurationSinceBoot() }

// Boot tells one run of this machine's kernel from any other. It is empty where that is not known.
func Boot() string { return "" }

// Check fails if other processes cannot be seen.
func Check() error {
	_, err := listPIDs()
	return err
}

func listPIDs() ([]int, error) {
	all, err := process.PidsWithContext(context.Background())
	pids := make([]int, len(all))
	for i, pid := range all {
		pids[i] = int(pid)
	}
	return pids, err
}

// Find returns the process that runs under a PID.
func Find(pid int) (Process, bool) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid)) //nolint:gosec // A PID fits.
	if err != nil {
		return Process{}, false
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	const stillActive = 259
	var code uint32
	var created, unused windows.Filetime
	var basic windows.PROCESS_BASIC_INFORMATION
	if windows.GetExitCodeProcess(handle, &code) != nil || code != stillActive ||
		windows.GetProcessTimes(handle, &created, &unused, &unused, &unused) != nil ||
		windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation,
			unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil) != nil { //nolint:gosec // The call fills the struct.
		return Process{}, false
	}
	var path [1024]uint16
	length := uint32(len(path))
	_ = windows.QueryFullProcessImageName(handle, 0, &path[0], &length)
	birth := created.Nanoseconds()
	return Process{
		ID: ID{PID: pid, Birth: birth}, Parent: int(basic.InheritedFromUniqueProcessId), //nolint:gosec // A PID fits.
		Name: filepath.Base(windows.UTF16ToString(path[:])), Started: time.Unix(0, birth),
	}, true
}
