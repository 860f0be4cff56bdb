//go:build unix

package supervise

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"stateguard/internal/keeper"
	"stateguard/internal/proc"
	"stateguard/internal/text"
)

func installShim(scratch keeper.Scratch) (path string, installed bool) {
	path = scratch.Path(shimName)
	self, err := os.Executable()
	// CDKTF passes the name through a shell, unquoted.
	return path, err == nil && text.Command(path) == path &&
		os.WriteFile(scratch.Path(realFile), []byte(cmp.Or(os.Getenv(shimVariable), "terraform")), 0o600) == nil &&
		os.Symlink(self, path) == nil
}

// shimMain runs Terraform so that it outlives CDKTF: in a session of its own, with output that is always read.
func shimMain(scratch keeper.Scratch, args []string) int {
	name, err := os.ReadFile(scratch.Path(realFile))
	if err != nil {
		return shimFailed("terraform", fmt.Errorf("the run has ended: %w", err))
	}
	path, err := exec.LookPath(string(name))
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return shimFailed(string(name), err)
	}
	commandLine := append([]string{string(name)}, args...)
	verb := parseInvocation(terraformTool, append([]string{"terraform"}, args...), "", nil).verb
	if !slices.Contains([]string{"init", "plan", "apply", "destroy"}, verb) {
		return shimFailed(string(name), syscall.Exec(path, commandLine, os.Environ()))
	}

	closeLeakedTerminals()
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	if scratch.Cancelled() {
		fmt.Fprintln(os.Stderr, "stateguard: did not start Terraform, because the run was cancelled")
		return keeper.KilledBy(syscall.SIGINT).Code
	}
	dir, _ := os.Getwd()
	rest := &leftover{path: scratch.Path(outputPrefix + strconv.Itoa(os.Getpid()) + "-" + filepath.Base(dir))}
	cmd := exec.CommandContext(context.Background(), path)
	cmd.Args, cmd.Err, cmd.Stdin = commandLine, nil, os.Stdin
	cmd.Stdout, cmd.Stderr = &drain{os.Stdout, rest}, &drain{os.Stderr, rest}
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, 2*time.Second
	if err := cmd.Start(); err != nil {
		return shimFailed(string(name), err)
	}
	engine, _ := proc.Find(cmd.Process.Pid)
	go func() {
		interrupt := sync.OnceFunc(func() {
			// If every process was signalled, the supervisor is about to note that Terraform has had its interrupt.
			time.Sleep(5 * broadcastTime)
			scratch.Interrupt(engine.ID)
		})
		for received := range signals {
			if received == syscall.SIGINT || received == syscall.SIGTERM {
				interrupt()
			}
		}
	}()
	_ = cmd.Wait() // The state says how it ended.
	status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
	exit := keeper.ExitOf(status)
	data, _ := json.Marshal(exit) // Nothing in it can fail to encode.
	_ = os.WriteFile(scratch.Path(exitPrefix+strconv.Itoa(cmd.Process.Pid)), data, 0o600)
	return exit.Code
}

// closeLeakedTerminals closes CDKTF's ends of the other stacks' terminals, which it lets us inherit. They would stay
// open after it has gone, and those stacks would write to no one until they block.
func closeLeakedTerminals() {
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if descriptor, _ := strconv.Atoi(entry.Name()); descriptor > syscall.Stderr && term.IsTerminal(descriptor) {
			_ = syscall.Close(descriptor)
		}
	}
}

func shimFailed(program string, cause error) int {
	outcome, err := notStarted(program, cause)
	fmt.Fprintln(os.Stderr, "stateguard:", text.Printable(err.Error()))
	return outcome.Code
}

// A drain never fails, since Terraform dies on a broken pipe. Once its reader has gone, it writes to the leftover.
type drain struct {
	reader io.Writer
	rest   *leftover
}

func (d *drain) Write(data []byte) (int, error) {
	written := 0
	if d.reader != nil {
		var err error
		if written, err = d.reader.Write(data); err == nil {
			return written, nil
		}
		d.reader = nil
	}
	d.rest.add(data[max(written, 0):])
	return len(data), nil
}

// A leftover is the file that the supervisor shows.
type leftover struct {
	path string
	open sync.Once
	file *os.File
}

func (l *leftover) add(data []byte) {
	l.open.Do(func() { l.file, _ = os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600) })
	_, _ = l.file.Write(data) // Lost output is better than a lost state.
}
