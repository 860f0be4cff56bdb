package proc

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// tick is the unit of times in /proc, on every architecture that Go supports.
const tick = 10 * time.Millisecond

// Uptime reads a clock that all processes share, that is never set, and that runs while the machine sleeps.
func Uptime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // It cannot fail for this clock.
	return time.Duration(now.Nano())
}

// Boot tells one run of this machine's kernel from any other. It is empty where that is not known.
func Boot() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

// Check fails if other processes cannot be seen.
func Check() error {
	if self, err := os.Readlink("/proc/self"); err != nil || self != strconv.Itoa(os.Getpid()) {
		return fmt.Errorf("/proc does not show process %d; mount the proc file system of this PID namespace", os.Getpid())
	}
	return nil
}

func listPIDs() ([]int, error) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	names, err := dir.Readdirnames(0)
	pids := make([]int, 0, len(names))
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

// Find returns the process that runs under a PID.
func Find(pid int) (Process, bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return Process{}, false
	}
	p, running := parseStat(string(stat))
	p.PID, p.Started = pid, time.Now().Add(time.Duration(p.Birth)*tick-Uptime())
	return p, running
}

// parseStat reads "PID (NAME) STATE PARENT GROUP ...", where the name may hold anything.
func parseStat(stat string) (p Process, running bool) {
	const state, parent, group, birth = 0, 1, 2, 19
	opening, closing := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[closing+1:])
	if opening < 0 || closing < opening || len(fields) <= birth {
		return p, false
	}
	p.Name = stat[opening+1 : closing]
	p.Parent, _ = strconv.Atoi(fields[parent])
	p.Group, _ = strconv.Atoi(fields[group])
	p.Birth, _ = strconv.ParseInt(fields[birth], 10, 64)
	return p, fields[state] != "Z" && fields[state] != "X"
}
