package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// A Process is a child in a session of its own, so that all it starts can be found and ended.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr string
	done           chan struct{}
	// emptied is set once the session has no process left. From then on its id may be another's.
	emptied atomic.Bool
}

// Result is what a process left. Code is -1 if a signal ended it.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Output returns both streams.
func (r Result) Output() string { return r.Stdout + r.Stderr }

// start logs to files: a plugin that outlives its parent would keep a pipe open.
func start(t testing.TB, cmd *exec.Cmd, logs string) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, done: make(chan struct{})}
	create := func(name string) *os.File {
		file, err := os.Create(filepath.Join(logs, unique(name)))
		Check(t, err)
		return file
	}
	stdout, stderr := create("stdout"), create("stderr")
	defer func() { _, _ = stdout.Close(), stderr.Close() }()
	p.stdout, p.stderr = stdout.Name(), stderr.Name()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	Check(t, cmd.Start())
	go func() {
		_ = cmd.Wait()
		p.Survivors()
		close(p.done)
	}()
	return p
}

// PID returns the id of the process, which is also that of its group and session.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Running reports whether the process has not ended yet.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Signal sends a signal to the process alone.
func (p *Process) Signal(signal syscall.Signal) {
	p.t.Helper()
	Check(p.t, p.cmd.Process.Signal(signal))
}

// Output returns what the process has written so far.
func (p *Process) Output() string {
	return ReadFile(p.t, p.stdout) + ReadFile(p.t, p.stderr)
}

// Wait waits for the process to end. It leaves its descendants alone.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Fatalf("%s did not end:\n%s", p.cmd, p.Output())
	}
	return Result{p.cmd.ProcessState.ExitCode(), ReadFile(p.t, p.stdout), ReadFile(p.t, p.stderr)}
}

// Await waits for an event, and fails the test if the process ends first.
func (p *Process) Await(what string, event <-chan struct{}) {
	p.t.Helper()
	select {
	case <-event:
	case <-p.done:
		p.t.Fatalf("%s ended before %s:\n%s", p.cmd, what, p.Output())
	case <-time.After(Patience):
		p.t.Fatalf("gave up waiting for %s:\n%s", what, p.Output())
	}
}

// AwaitHolds waits until each of the holds has caught its request.
func (p *Process) AwaitHolds(holds ...*Hold) {
	p.t.Helper()
	for _, hold := range holds {
		p.Await("a held request", hold.Reached())
	}
}

// Until polls a condition, and fails the test if the process ends first.
func (p *Process) Until(what string, done func() bool) {
	p.t.Helper()
	Eventually(p.t, what, func() bool {
		ended := !p.Running()
		if done() {
			return true
		}
		if ended {
			p.t.Fatalf("%s ended before %s:\n%s", p.cmd, what, p.Output())
		}
		return false
	})
}

// Kill ends the process and then all that it started, as a power cut would.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
	for left := p.Survivors(); len(left) > 0; left = p.Survivors() {
		for _, pid := range left {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// ExpectNoSurvivors fails the test if anything that the ended process started lives on.
func (p *Process) ExpectNoSurvivors() {
	p.t.Helper()
	// A large plugin that has been killed takes a moment to go.
	for deadline := time.Now().Add(30 * time.Second); len(p.Survivors()) > 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Errorf("%s left the processes %v behind", p.cmd, p.Survivors())
			return
		}
	}
}

// Survivors returns the ids of the live processes in this one's session.
// Plugins have process groups of their own, but stay in the session.
func (p *Process) Survivors() []int {
	if p.emptied.Load() {
		return nil
	}
	entries, _ := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, err := os.ReadFile(filepath.Join("/proc", entry.Name(), "stat"))
		if err != nil {
			continue
		}
		var state string
		var parent, group, session int
		afterName := string(stat[strings.LastIndexByte(string(stat), ')')+1:])
		if _, err := fmt.Sscan(afterName, &state, &parent, &group, &session); err == nil && session == p.PID() && state != "Z" {
			pids = append(pids, pid)
		}
	}
	if len(pids) == 0 {
		p.emptied.Store(true)
	}
	return pids
}
