package locks

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"stateguard/internal/text"
)

const (
	// clockSlack allows for how roughly a process's start time is known.
	clockSlack = 30 * time.Second
	// startupTime is the most that a deploy tool needs between starting and locking.
	startupTime = 5 * time.Minute
)

// A Process is what has a given PID on this machine.
type Process struct {
	// Gone is set if nothing runs under the PID.
	Gone bool
	// Name and Started are zero where they cannot be read.
	Name    string
	Started time.Time
}

func (p Process) takesLocks() bool {
	name := strings.ToLower(p.Name)
	// Plugins and language hosts start with "pulumi-", and are as good a sign of a deployment.
	return strings.Contains(name, "pulumi") || strings.HasPrefix(name, "stateguard")
}

// Machine returns what has the lock's PID on this machine, or nil if the lock names no
// process or another hostname. It sends no signal that a process could notice.
func Machine(ctx context.Context, lock Lock) *Process {
	host, err := os.Hostname()
	if err != nil || lock.Host == "" || !strings.EqualFold(host, lock.Host) || lock.PID <= 0 || lock.PID > math.MaxInt32 {
		return nil
	}
	// A recreated container hands out the same PIDs again. We are no deployment, and a lease speaks for itself.
	if lock.PID == os.Getpid() {
		if lock.Lease > 0 {
			return nil
		}
		return &Process{Gone: true}
	}
	if !processExists(ctx, lock.PID) {
		return &Process{Gone: true}
	}
	running := &process.Process{Pid: int32(lock.PID)}
	if status, err := running.StatusWithContext(ctx); err == nil && slices.Contains(status, process.Zombie) {
		return &Process{Gone: true}
	}
	found := &Process{}
	found.Name, _ = running.NameWithContext(ctx)
	if millis, err := running.CreateTimeWithContext(ctx); err == nil {
		found.Started = time.UnixMilli(millis)
	}
	return found
}

// judgeProcess needs no proof that this is the holder's machine to see life, but does to declare death.
func judgeProcess(lock Lock, p *Process, sameMachine bool) Judgement {
	if p == nil {
		return Judgement{}
	}
	younger := p.Started.Sub(lock.Since)
	timed := !p.Started.IsZero() && !lock.Since.IsZero()
	switch {
	case p.Gone && sameMachine:
		return Judgement{Verdict: Dead, Reason: "it was taken on this machine, and " + lock.process() + " is gone"}
	case p.Gone:
		return Judgement{}
	case !timed || younger <= clockSlack:
		if sameMachine || p.takesLocks() || !timed || younger > -startupTime {
			return Judgement{Verdict: Live, Reason: lock.process() + " is running on this machine"}
		}
	case p.takesLocks() || p.Name == "":
		// A step of the clock can make the holder itself look younger than its lock.
		return Judgement{Verdict: Unproven, Reason: fmt.Sprintf(
			"%s seems %s younger than the lock, but may be its holder", lock.process(), text.Age(younger))}
	case sameMachine:
		return Judgement{Verdict: Dead, Reason: fmt.Sprintf(
			"it was taken on this machine, and %s is now %q, which started %s later", lock.process(), p.Name, text.Age(younger))}
	}
	return Judgement{}
}
