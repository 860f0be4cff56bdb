package plugin

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

// process is a running plugin, with everything that it starts.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	stderr tail
}

// launch starts a plugin and returns the port that it announces.
func launch(ctx context.Context, cmd *exec.Cmd) (*process, int, error) {
	stdout, stdoutWriter, err := os.Pipe()
	if err != nil {
		return nil, 0, err
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = stdoutWriter, &p.stderr
	cmd.WaitDelay = time.Second // A grandchild may hold the pipes open.
	isolate(cmd)
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends, so that thread is kept.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // Failures surface as failed calls.
		}
	}()
	err = <-started
	_ = stdoutWriter.Close()
	if err != nil {
		_ = stdout.Close()
		return nil, 0, err
	}
	announced := make(chan string, 1)
	go func() {
		reader := bufio.NewReader(stdout)
		line, _ := reader.ReadSlice('\n')
		announced <- strings.TrimSpace(string(line))
		_, _ = io.Copy(io.Discard, reader)
		_ = stdout.Close()
	}()
	select {
	case line := <-announced:
		if port, err := strconv.Atoi(line); err == nil {
			return p, port, nil
		}
		p.kill()
		return nil, 0, fmt.Errorf("it announced no port%s", p.stderr.firstWords())
	case <-ctx.Done():
		p.kill()
		return nil, 0, context.Cause(ctx)
	}
}

func (p *process) kill() {
	killTree(p.cmd.Process)
	<-p.exited
}

// tail keeps the end of a plugin's error output, to explain a crash.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(b []byte) (int, error) {
	const keep = 64 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, b...); len(t.text) > 2*keep {
		t.text = append(t.text[:0], t.text[len(t.text)-keep:]...)
	}
	return len(b), nil
}

// firstWords returns ": " and the line that announces a panic, or else the last line.
func (t *tail) firstWords() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(string(t.text))
	if text == "" {
		return ""
	}
	start := strings.LastIndex(text, "panic: ")
	if start < 0 {
		start = strings.LastIndexByte(text, '\n') + 1
	}
	line, _, _ := strings.Cut(text[start:], "\n")
	return ": " + line
}
