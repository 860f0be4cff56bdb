package lab

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A Shell starts programs in one folder with one environment, and ends them with the test.
type Shell struct {
	T     testing.TB
	Dir   string
	Env   Env
	Stdin string
	logs  string
}

// NewShell returns a shell in an empty folder, with a fresh home, the [Loopback] variables and envs.
func NewShell(t testing.TB, envs ...Env) *Shell {
	t.Helper()
	s := &Shell{T: t, Dir: t.TempDir(), Env: childEnv(t, t.TempDir()), logs: t.TempDir()}
	s.Env = s.Env.With("TMPDIR=" + sharedDir(t, "tmp")) // Short, since plugins put sockets there.
	for _, env := range envs {
		s.Env = s.Env.With(env...)
	}
	return s
}

// With returns a copy of the shell with more NAME=value pairs.
func (s *Shell) With(pairs ...string) *Shell {
	changed := *s
	changed.Env = s.Env.With(pairs...)
	return &changed
}

// In returns a copy of the shell in another folder.
func (s *Shell) In(dir string) *Shell {
	changed := *s
	changed.Dir = dir
	return &changed
}

// Start starts a program: "stateguard", the name of a pinned tool, or an absolute path.
func (s *Shell) Start(program string, args ...string) *Process {
	s.T.Helper()
	switch {
	case program == "stateguard":
		program = Binary(s.T)
	case !filepath.IsAbs(program):
		program = Tool(s.T, program)
	}
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir, cmd.Env = s.Dir, s.Env
	if s.Stdin != "" {
		cmd.Stdin = strings.NewReader(s.Stdin)
	}
	p := start(s.T, cmd, s.logs)
	s.T.Cleanup(p.Kill)
	return p
}

// Run runs a program to its end, and then ends whatever it left behind.
func (s *Shell) Run(program string, args ...string) Result {
	s.T.Helper()
	p := s.Start(program, args...)
	defer p.Kill()
	return p.Wait()
}

// Must is Run for a program that has to succeed. It returns the standard output.
func (s *Shell) Must(program string, args ...string) string {
	s.T.Helper()
	result := s.Run(program, args...)
	if result.Code != 0 {
		s.T.Fatalf("%s %s: exit %d\n%s", program, strings.Join(args, " "), result.Code, result.Output())
	}
	return result.Stdout
}
