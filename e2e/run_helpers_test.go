package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"stateguard/e2e/lab"
)

const heartbeatsFolder = ".pulumi/stateguard/runs/"

// A supervised is a `stateguard run` in the background.
type supervised struct {
	*lab.Process
	t          *testing.T
	reportFile string
}

// runArgs returns the arguments of stateguard for a command. The lab's creates never land late, so nothing has to settle.
func runArgs(reportFile string, flags []string, command ...string) []string {
	return slices.Concat([]string{"run", "--settle", "0s", "--json-file", reportFile}, flags, []string{"--"}, command)
}

func startRun(t *testing.T, shell *lab.Shell, flags []string, command ...string) supervised {
	t.Helper()
	reportFile := filepath.Join(t.TempDir(), "report.json")
	return supervised{shell.Start("stateguard", runArgs(reportFile, flags, command...)...), t, reportFile}
}

func pulumiUp() []string { return append([]string{"pulumi"}, lab.UpArgs()...) }

// finish waits for the run, and fails the test if a process outlives it.
func (s supervised) finish() lab.Report {
	s.t.Helper()
	report := lab.Report{Result: s.Wait()}
	s.t.Logf("stateguard run: exit %d\n%.8000s", report.Code, report.Output())
	s.ExpectNoSurvivors()
	lab.Check(s.t, json.Unmarshal([]byte(lab.ReadFile(s.t, s.reportFile)), &report))
	return report
}

func onlyStack(t *testing.T, report lab.Report) lab.StackReport {
	t.Helper()
	if len(report.Stacks) != 1 {
		t.Fatalf("the report lists %d stacks, want one", len(report.Stacks))
	}
	return report.Stacks[0]
}

func expectFailure(t *testing.T, result lab.Result) {
	t.Helper()
	if result.Code == 0 {
		t.Errorf("the exit code is 0, want a failure:\n%s", result.Output())
	}
}

// signalGroup does what a terminal does on Ctrl-C.
func signalGroup(t *testing.T, p *lab.Process, signal syscall.Signal) {
	t.Helper()
	lab.Check(t, syscall.Kill(-p.PID(), signal))
}

func awaitOutput(p *lab.Process, text string) {
	p.Until("the output "+text, func() bool { return strings.Contains(p.Output(), text) })
}

func fileExists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

func awaitFile(p *lab.Process, path ...string) {
	p.Until(filepath.Join(path...), func() bool { return fileExists(path...) })
}

// descendantNamed returns the one process of that name beneath p.
func descendantNamed(t *testing.T, p *lab.Process, name string) int {
	t.Helper()
	var found []int
	for open := []*process.Process{{Pid: int32(p.PID())}}; len(open) > 0; open = open[1:] {
		if own, _ := open[0].NameWithContext(t.Context()); own == name {
			found = append(found, int(open[0].Pid))
		}
		children, _ := open[0].ChildrenWithContext(t.Context())
		open = append(open, children...)
	}
	if len(found) != 1 {
		t.Fatalf("%d descendants are named %s, want one", len(found), name)
	}
	return found[0]
}

func killDescendant(t *testing.T, p *lab.Process, name string) {
	t.Helper()
	lab.Check(t, syscall.Kill(descendantNamed(t, p, name), syscall.SIGKILL))
}

func systemProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	lab.Check(t, err)
	return path
}

// sweepFromElsewhere repairs a backend under another hostname, with a home of its own and no flag about locks.
func sweepFromElsewhere(t *testing.T, backend string, envs ...lab.Env) lab.StackReport {
	t.Helper()
	report := lab.Report{Result: lab.NewShell(t, envs...).Run(systemProgram(t, "unshare"), "--map-root-user", "--uts",
		"sh", "-c", `hostname sweeper && exec "$@"`, "sh", lab.Binary(t), "repair", backend, "--yes", "--settle", "0s", "--json")}
	if err := json.Unmarshal([]byte(report.Stdout), &report); err != nil {
		t.Fatalf("the sweep wrote no report: %v\n%s", err, report.Output())
	}
	return onlyStack(t, report)
}

// inContainer returns the arguments of unshare that make stateguard PID 1 of a namespace with this machine's hostname.
func inContainer(t *testing.T, args ...string) []string {
	t.Helper()
	return append([]string{"--map-root-user", "--pid", "--fork", "--mount-proc", lab.Binary(t)}, args...)
}

func writeScript(t *testing.T, path, body string) {
	t.Helper()
	lab.WriteFile(t, path, "#!/bin/sh\n"+body+"\n")
	lab.Check(t, os.Chmod(path, 0o700))
}

// newWorkerProject is a project that deploys one role, whose create is held once the cloud has carried it out.
func newWorkerProject(t *testing.T, backend lab.Bucket) (*lab.Project, *lab.AWS, *lab.Hold) {
	t.Helper()
	cloud := lab.NewAWS(t)
	project := lab.NewProject(t, backend, cloud.Env)
	project.AddAWS()
	project.Program(resources(role("worker", "", "")))
	return project, cloud, cloud.HoldAfter(lab.Action("CreateRole"))
}

// expectWorkerRecorded checks for no lock, no pending entry and no orphan.
func expectWorkerRecorded(t *testing.T, project *lab.Project, cloud *lab.AWS) {
	t.Helper()
	state := project.Export()
	expect(t, "pending operations", state.Operations(), nil)
	expect(t, "roles in the cloud", len(roleNames(cloud)), 1)
	expect(t, "recorded roles", recordedIDs(state, "worker"), roleNames(cloud))
	expect(t, "status", project.StackReport(0, "scan").Status, "clean")
}
