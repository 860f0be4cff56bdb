package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"stateguard/checkpoint"
	"stateguard/fixtures"
	"stateguard/internal/report"
)

// TestMain lets the test binary stand in for a provider plugin, and for stateguard itself.
func TestMain(m *testing.M) {
	fixtures.ServeIfPlugin()
	if strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == "stateguard" {
		main()
	}
	os.Exit(m.Run())
}

// A lab is a file backend and a cloud, with an empty working directory.
type lab struct {
	*testing.T
	backend string
	cloud   fixtures.Cloud
	stdin   string
}

func newLab(t *testing.T) *lab {
	t.Helper()
	l := &lab{T: t, backend: filepath.Join(t.TempDir(), "state"), cloud: fixtures.Cloud{Dir: t.TempDir()}}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PULUMI_") || strings.HasPrefix(name, "GITHUB_") ||
			strings.HasPrefix(name, envPrefix) {
			t.Setenv(name, "")
			l.check(os.Unsetenv(name))
		}
	}
	env, err := l.cloud.Install()
	l.check(err)
	for _, variable := range append(env, "XDG_CACHE_HOME="+t.TempDir(), "STATEGUARD_SETTLE=0s") {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	t.Chdir(t.TempDir())
	l.write(filepath.Join(l.backend, ".pulumi/meta.yaml"), "version: 1\n")
	return l
}

func (l *lab) check(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) equal(want, got any) {
	l.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		l.Errorf("(-want +got):\n%s", diff)
	}
}

func (l *lab) mentions(text string, parts ...string) {
	l.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			l.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func (l *lab) write(path, content string) {
	l.Helper()
	l.check(os.MkdirAll(filepath.Dir(path), 0o755))
	l.check(os.WriteFile(path, []byte(content), 0o644))
}

func (l *lab) read(path string) string {
	l.Helper()
	data, err := os.ReadFile(path)
	l.check(err)
	return string(data)
}

func (l *lab) backdate(age time.Duration, paths ...string) {
	for _, path := range paths {
		l.check(os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	}
}

// files returns the content of every file in the backend.
func (l *lab) files() map[string]string {
	found := map[string]string{}
	l.check(filepath.WalkDir(l.backend, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found[path] = l.read(path)
		}
		return err
	}))
	return found
}

// healthy returns a stack with one bucket, which is in the cloud.
func (l *lab) healthy(name string) *fixtures.Stack {
	project, stack, _ := strings.Cut(name, "/")
	s := fixtures.NewStack(project, stack)
	inputs := fixtures.Properties{"name": fmt.Sprintf("assets-%x", name)}
	object := l.cloud.Make(fixtures.Bucket, inputs)
	l.check(l.cloud.Put(object))
	s.Record(s.Declare(fixtures.Bucket, "assets", inputs), object)
	return s
}

// crashed returns a stack with two pending creates: a database that reached the cloud, and a bucket that did not.
func (l *lab) crashed(name string) *fixtures.Stack {
	s := l.healthy(name)
	suffix := fmt.Sprintf("-a%06x", len(l.files()))
	orders := fixtures.Generated("orders" + suffix)
	l.check(l.cloud.Put(l.cloud.Make(fixtures.Database, orders)))
	s.Interrupt("creating", s.Declare(fixtures.Database, "orders", orders))
	s.Interrupt("creating", s.Declare(fixtures.Bucket, "uploads", fixtures.Generated("uploads"+suffix)))
	return s
}

func (l *lab) store(s *fixtures.Stack) string {
	l.Helper()
	path, err := s.Write(l.backend)
	l.check(err)
	return path
}

// storeLocked stores a stack under a lock from another host, both of the given age.
func (l *lab) storeLocked(s *fixtures.Stack, age time.Duration) (state, lock string) {
	l.Helper()
	lock, err := s.Lock(l.backend, "held", fixtures.Holder{PID: 7, Username: "ci", Hostname: "elsewhere", Timestamp: time.Now().Add(-age)})
	l.check(err)
	state = l.store(s)
	l.backdate(age, state, lock)
	return state, lock
}

func (l *lab) parse(content string) *checkpoint.Document {
	l.Helper()
	doc, err := checkpoint.Parse([]byte(content))
	l.check(err)
	return doc
}

// stateguard runs a command that must end with the given status.
func (l *lab) stateguard(want int, args ...string) (stdout, stderr string) {
	l.Helper()
	var out, errs bytes.Buffer
	if got := execute(l.Context(), args, strings.NewReader(l.stdin), &out, &errs); got != want {
		l.Fatalf("stateguard %q: exit status %d, want %d\n%s%s", args, got, want, &out, &errs)
	}
	return out.String(), errs.String()
}

// report runs a command with --json, and checks the document against the published schema.
func (l *lab) report(want int, args ...string) report.Report {
	l.Helper()
	stdout, _ := l.stateguard(want, append(args, "--json")...)
	l.check(validate(stdout))
	var result report.Report
	l.check(json.Unmarshal([]byte(stdout), &result))
	return result
}

// rows sums up each stack as one line: its name and status, and the verdict and action of all that was found.
func rows(r report.Report) []string {
	var lines []string
	for _, s := range r.Stacks {
		line := s.Name + " " + string(s.Status)
		for _, lock := range s.Locks {
			line += fmt.Sprintf(" lock:%s/%s", lock.Verdict, lock.Action)
		}
		for _, d := range s.Damage {
			line += fmt.Sprintf(" %s/%s", d.Kind, d.Action)
		}
		for _, p := range s.Pending {
			line += fmt.Sprintf(" %s/%s", p.Verdict, p.Action)
		}
		lines = append(lines, line)
	}
	return lines
}

// expect runs a command, and compares its exit status and rows.
func (l *lab) expect(code int, args []string, want ...string) report.Report {
	l.Helper()
	result := l.report(code, args...)
	l.equal(want, rows(result))
	return result
}

// on returns the arguments of a command on the lab's backend.
func (l *lab) on(command string, flags ...string) []string {
	return append([]string{command, l.backend}, flags...)
}

// putOnPath makes the name stateguard run this test binary, for shells.
func (l *lab) putOnPath() {
	self, err := os.Executable()
	l.check(err)
	l.check(os.Symlink(self, filepath.Join(l.cloud.Dir, "bin", "stateguard")))
}
