package keeper

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"stateguard/internal/proc"
)

const adoptsOrphans = false

// Launch starts a keeper. On Windows it is part of this process, and a job object ends all descendants with it.
func Launch(*os.File) (*Keeper, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err == nil {
		err = errors.Join(limit(job, windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE), windows.AssignProcessToJobObject(job, windows.CurrentProcess()))
	}
	if err != nil {
		return nil, fmt.Errorf("tie the command to this process: %w", err)
	}
	ordersIn, ordersOut := io.Pipe()
	eventsIn, eventsOut := io.Pipe()
	go func() {
		newServer(start).serve(ordersIn, eventsOut)
		_, _ = ordersIn.Close(), eventsOut.Close()
	}()
	return connect(os.Getpid(), ordersOut, eventsIn, func() { _ = limit(job, 0) }), nil
}

func limit(job windows.Handle, flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))) //nolint:gosec // The call reads the struct.
	return err
}

// Main is the keeper's process where it has one of its own.
func Main([]string) (code int, handled bool) { return 0, false }

// Endings returns the signals that ask a run to end.
func Endings() []os.Signal { return []os.Signal{syscall.SIGINT, syscall.SIGTERM} }

func start(command Command, events chan<- Event) {
	cmd := &exec.Cmd{Path: command.Path, Args: command.Args, Env: command.Env, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if err := cmd.Start(); err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		events <- Event{Kind: notStarted, Errno: errno}
		return
	}
	process, _ := proc.Find(cmd.Process.Pid)
	process.PID = cmd.Process.Pid
	events <- Event{Kind: started, Process: process}
	go func() {
		_ = cmd.Wait() // The state says how it ended.
		events <- Event{Kind: Exited, Process: process, Exit: Exit{Code: cmd.ProcessState.ExitCode()}}
	}()
}

func tether(proc.ID) (untie func()) { return func() {} }
