package keeper

import (
	"os"

	"golang.org/x/sys/unix"

	"stateguard/internal/proc"
)

const adoptsOrphans = true

// executable starts this very program, even if its file has been replaced since.
func executable() (string, error) { return "/proc/self/exe", nil }

func becomeKeeper() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	_ = os.WriteFile("/proc/self/comm", []byte(Name), 0)
}

// tether has the kernel kill a process when this one dies, although it is not our child. Each end of a pipe
// is set to send it SIGKILL when the other end closes, and nothing else happens to that pipe.
func tether(process proc.ID) (untie func()) {
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC) != nil {
		return func() {}
	}
	set := func(command, value int) {
		for _, end := range ends {
			_, _ = unix.FcntlInt(uintptr(end), command, value) //nolint:gosec // A descriptor fits.
		}
	}
	set(unix.F_SETSIG, int(unix.SIGKILL))
	set(unix.F_SETOWN, process.PID)
	// The kernel now holds the process and not its PID, so this check stays true.
	if process.Alive() {
		set(unix.F_SETFL, unix.O_ASYNC)
	}
	return func() {
		set(unix.F_SETFL, 0)
		_, _ = unix.Close(ends[0]), unix.Close(ends[1])
	}
}
