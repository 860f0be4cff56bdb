// Package lab runs real deployment tools, providers and storage servers on loopback, for tests.
//
// Servers start on first use and are shared by a whole test run, so a package that uses them
// calls [Main] from its TestMain. Each test gets its own bucket, account or namespace, and may
// run in parallel. The package needs Linux.
package lab

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// Patience bounds every wait. It is only ever reached by a failing test.
const Patience = 10 * time.Minute

// run holds what outlives single tests.
var run struct {
	sync.Mutex
	dir      string
	cleanups []func()
	serial   atomic.Int64
}

// Main runs the tests, stops the shared servers, and returns the exit code.
func Main(m *testing.M) int {
	dir, err := os.MkdirTemp("", "stateguard-e2e-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	run.dir = dir
	// Children inherit an ignored signal, as under nohup or in a script's background job, but not a caught one.
	for _, ending := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(ending) {
			signal.Notify(make(chan os.Signal, 1), ending)
		}
	}
	atExit(func() { _ = os.RemoveAll(dir) })
	code := m.Run()
	for _, cleanup := range slices.Backward(run.cleanups) {
		cleanup()
	}
	return code
}

func atExit(cleanup func()) {
	run.Lock()
	defer run.Unlock()
	run.cleanups = append(run.cleanups, cleanup)
}

// sharedDir returns a new folder that lasts for the test run.
func sharedDir(t testing.TB, name string) string {
	t.Helper()
	if run.dir == "" {
		t.Fatal("call lab.Main from TestMain")
	}
	dir := filepath.Join(run.dir, unique(name))
	Check(t, os.Mkdir(dir, 0o700))
	return dir
}

func unique(prefix string) string { return fmt.Sprintf("%s-%d", prefix, run.serial.Add(1)) }

// shared is a value that the first test to need it makes for all.
type shared[T any] struct {
	once  sync.Once
	value T
	ready bool
}

func (s *shared[T]) get(t testing.TB, create func() T) T {
	t.Helper()
	s.once.Do(func() {
		s.value = create()
		s.ready = true
	})
	if !s.ready {
		t.Fatal("a shared tool or server failed to start in an earlier test")
	}
	return s.value
}

// Check fails the test at once on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WriteFile writes a file, and the folders above it.
func WriteFile(t testing.TB, path, content string) {
	t.Helper()
	Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Check(t, os.WriteFile(path, []byte(content), 0o600))
}

// ReadFile returns the content of a file.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	Check(t, err)
	return string(data)
}

// Eventually waits for a condition that offers no event to wait on.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// RepoDir returns the root of the repository.
func RepoDir() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

var toolFolder shared[string]

func toolDir(t testing.TB) string {
	t.Helper()
	return toolFolder.get(t, func() string {
		out, err := exec.CommandContext(t.Context(), filepath.Join(RepoDir(), "e2e", "install.sh"), "--bin").Output()
		Check(t, err)
		return strings.TrimSpace(string(out))
	})
}

// Tool returns the path of a pinned tool. A missing one fails the test.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(toolDir(t), name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%s is not installed: run e2e/install.sh (%v)", name, err)
	}
	return path
}

var binary shared[string]

// Binary returns the path of stateguard: STATEGUARD_BIN, or else a build made once per test run.
func Binary(t testing.TB) string {
	t.Helper()
	return binary.get(t, func() string {
		if given := os.Getenv("STATEGUARD_BIN"); given != "" {
			path, err := filepath.Abs(given)
			Check(t, err)
			return path
		}
		path := filepath.Join(sharedDir(t, "build"), "stateguard")
		build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", path, "./cmd/stateguard")
		build.Dir = RepoDir()
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("build stateguard: %v\n%s", err, out)
		}
		return path
	})
}
