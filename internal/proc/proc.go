// Package proc finds, describes and signals the processes beneath one process.
package proc

import (
	"context"
	"os"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// An ID names one process for as long as the machine runs, where a PID alone may be handed out again.
type ID struct {
	PID int `json:"pid"`
	// Birth is its start in the system's own units.
	Birth int64 `json:"birth"`
}

// A Process is a running process as it was last seen.
type Process struct {
	ID
	// Group is zero where the system has no process groups.
	Parent, Group int
	// Name may be cut to 15 bytes.
	Name    string
	Started time.Time
}

// Self returns the ID of this process.
func Self() ID {
	self, _ := Find(os.Getpid())
	return ID{PID: os.Getpid(), Birth: self.Birth}
}

// Alive reports whether this very process still runs. A zombie does not.
func (id ID) Alive() bool {
	now, found := Find(id.PID)
	return found && now.ID == id
}

// Signal sends a signal to this very process, and to none that has its PID since.
func (id ID) Signal(signal syscall.Signal) {
	if !id.Alive() {
		return
	}
	if target, err := os.FindProcess(id.PID); err == nil {
		_ = target.Signal(signal) // It has just ended, or is another user's.
		_ = target.Release()
	}
}

// Details are what a process was started with. What cannot be read is empty.
type Details struct {
	Executable, Dir string
	Args, Env       []string
}

// Describe reads the details of a process.
func (id ID) Describe() Details {
	ctx, p := context.Background(), id.handle()
	d := Details{Executable: id.Executable(), Dir: id.Dir()}
	d.Args, _ = p.CmdlineSliceWithContext(ctx)
	d.Env, _ = p.EnvironWithContext(ctx)
	return d
}

// Executable returns the program file of a process, or "".
func (id ID) Executable() string {
	path, _ := id.handle().ExeWithContext(context.Background())
	return path
}

// Dir returns the working directory of a process, or "".
func (id ID) Dir() string {
	dir, _ := id.handle().CwdWithContext(context.Background())
	return dir
}

func (id ID) handle() *process.Process {
	return &process.Process{Pid: int32(id.PID)} //nolint:gosec // It came from the system.
}
