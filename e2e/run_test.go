package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"stateguard/e2e/lab"
)

// buildInline builds the Automation API program.
func buildInline(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "inline")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", path, "./programs/inline").CombinedOutput(); err != nil {
		t.Fatalf("build the inline program: %v\n%s", err, out)
	}
	return path
}

// inlineCommand returns a shell that knows nothing of the project, and a command that tells its engine all of it.
func inlineCommand(t *testing.T, program string, project *lab.Project, cloud *lab.AWS) (*lab.Shell, []string) {
	t.Helper()
	declarations, err := filepath.Glob(filepath.Join(project.Dir, "sdks", "aws", "*.yaml"))
	lab.Check(t, err)
	shell := lab.NewShell(t)
	shell.Env = shell.Env.Without("PULUMI_CONFIG_PASSPHRASE")
	return shell, slices.Concat([]string{program, declarations[0]}, cloud.Env, project.Backend.Env,
		[]string{"PULUMI_BACKEND_URL=" + project.Backend.URL, "PULUMI_CONFIG_PASSPHRASE=" + lab.Passphrase})
}

func TestRunProtectsAnInlineProgram(t *testing.T) {
	t.Parallel()
	program := buildInline(t)
	signals := map[string]syscall.Signal{"SIGINT": syscall.SIGINT, "SIGTERM": syscall.SIGTERM, "SIGHUP": syscall.SIGHUP}

	for name, signal := range signals {
		t.Run("bare, "+name+" does damage", func(t *testing.T) {
			t.Parallel()
			project, cloud, create := newWorkerProject(t, lab.Folder(t))
			shell, command := inlineCommand(t, program, project, cloud)
			host := shell.Start(command[0], command[1:]...)
			host.AwaitHolds(create)
			signalGroup(t, host, signal)
			expect(t, "exit code of the host, which the signal ends", host.Wait().Code, -1)
			expect(t, "locks", len(project.Locks()), 1)
			expect(t, "pending operations", project.State().Operations(), []string{"creating worker"})
			expect(t, "roles in the cloud", len(roleNames(cloud)), 1)
		})
		t.Run(name+" lets the create finish", func(t *testing.T) {
			t.Parallel()
			project, cloud, create := newWorkerProject(t, lab.Folder(t))
			shell, command := inlineCommand(t, program, project, cloud)
			run := startRun(t, shell, []string{"--grace", "10m"}, command...)
			run.AwaitHolds(create)
			signalGroup(t, run.Process, signal)
			awaitOutput(run.Process, "received; cancelling")
			create.Release()
			report := run.finish()
			expectFailure(t, report.Result)
			expect(t, "a second interrupt", strings.Contains(report.Output(), "received; terminating"), false)
			expectWorkerRecorded(t, project, cloud)
		})
	}

	t.Run("a create that outlasts the grace period is adopted", func(t *testing.T) {
		t.Parallel()
		project, cloud, create := newWorkerProject(t, lab.Folder(t))
		shell, command := inlineCommand(t, program, project, cloud)
		run := startRun(t, shell, []string{"--grace", "1s"}, command...)
		run.AwaitHolds(create)
		signalGroup(t, run.Process, syscall.SIGINT)
		report := run.finish()
		expectFailure(t, report.Result)
		expect(t, "verdicts", onlyStack(t, report).Verdicts(), verdicts{"worker": "creating found adopt"})
		expectWorkerRecorded(t, project, cloud)
	})

	t.Run("SIGKILL of the CLI is repaired in a bucket", func(t *testing.T) {
		t.Parallel()
		project, cloud, create := newWorkerProject(t, lab.MinIO(t))
		shell, command := inlineCommand(t, program, project, cloud)
		run := startRun(t, shell, nil, command...)
		run.AwaitHolds(create)
		killDescendant(t, run.Process, "pulumi")
		report := run.finish()
		expect(t, "exit code, which is the program's own", report.Code, 7)
		expect(t, "locks", lockVerdicts(onlyStack(t, report)), []string{"dead remove"})
		expectWorkerRecorded(t, project, cloud)
		expect(t, "heartbeats left", project.Backend.Keys(t, heartbeatsFolder), nil)
		for _, secret := range []string{lab.Passphrase, lab.SecretKey} {
			expect(t, "a secret in the output or the home folder",
				strings.Contains(report.Output()+filesUnder(t, shell.Env.Get("HOME")), secret), false)
		}
	})

	t.Run("an earlier crash is settled before the engine goes on", func(t *testing.T) {
		t.Parallel()
		project, cloud, create := newWorkerProject(t, lab.Folder(t))
		shell, command := inlineCommand(t, program, project, cloud)
		host := shell.Start(command[0], command[1:]...)
		host.AwaitHolds(create)
		host.Kill()

		noCloud := cloud.Refuse(lab.Action("GetRole"), http.StatusForbidden, accessDenied)
		refused := startRun(t, shell, nil, command...).finish()
		expectFailure(t, refused.Result)
		expectMention(t, "the refusal", refused.Stderr, "--allow-pending")
		noCloud()

		report := startRun(t, shell, nil, command...).finish()
		expect(t, "exit code", report.Code, 0)
		expect(t, "verdicts", onlyStack(t, report).Verdicts(), verdicts{"worker": "creating found adopt"})
		expectWorkerRecorded(t, project, cloud)
	})
}

func TestRunIsSilentWhenAllGoesWell(t *testing.T) {
	t.Parallel()
	project := lab.NewProject(t, lab.Folder(t))
	project.Program(resources(stash("note", "")))
	report := startRun(t, project.Shell, nil, pulumiUp()...).finish()
	expect(t, "exit code", report.Code, 0)
	expect(t, "standard error", report.Stderr, "")
	expect(t, "status", onlyStack(t, report).Status, "clean")
	heartbeats, _ := os.ReadDir(filepath.Join(project.Backend.Name, heartbeatsFolder))
	expect(t, "heartbeats left", len(heartbeats), 0)
	records, _ := os.ReadDir(filepath.Join(project.Env.Get("HOME"), ".cache", "stateguard", "runs"))
	expect(t, "records left", len(records), 0)
}

func TestRunRepairsOnlyTheStackThatItLocked(t *testing.T) {
	t.Parallel()
	project, cloud, create := newWorkerProject(t, lab.Folder(t))
	project.Pulumi("stack", "init", "other")
	bystander := cloud.HoldBefore(lab.Action("CreateRole"))
	project.Crash(create)
	otherLocks := filepath.Join(project.LockDir(), "..", "other")
	// The held request of that crash is spent, so the next create meets the second hold.
	project.Pulumi("stack", "init", "third")

	run := startRun(t, project.Shell, nil, "sh", "-c", "pulumi stack select dev && "+strings.Join(pulumiUp(), " ")+"; exit 9")
	run.AwaitHolds(bystander)
	killDescendant(t, run.Process, "pulumi")
	report := run.finish()
	expect(t, "exit code", report.Code, 9)
	expect(t, "stacks by status", stacksWithStatus(report), map[string][]string{"clean": {"shop/third"}, "repaired": {"shop/dev"}})
	expect(t, "locks of the run's stack", project.Locks(), nil)
	left, _ := filepath.Glob(filepath.Join(otherLocks, "*.json"))
	expect(t, "locks of the other stack", len(left), 1)
}

func TestRunLooksUpCreatesThatVanish(t *testing.T) {
	t.Parallel()
	project, cloud := newAWSProject(t, resources(role("worker", "", ""), role("taken", "name: taken", "")))
	cloud.Query("iam", "CreateRole", "RoleName", "taken", "AssumeRolePolicyDocument", trustPolicy)
	// Each create lasts until both are in the state. One takes effect and yet fails, and the other meets AlreadyExists.
	release := make(chan struct{})
	cloud.Intercept(func(w http.ResponseWriter, r lab.Request, forward func(http.ResponseWriter)) bool {
		if !lab.Action("CreateRole")(r) {
			return false
		}
		<-release
		if !lab.Action("CreateRole", "worker")(r) {
			return false
		}
		forward(httptest.NewRecorder())
		http.Error(w, accessDenied, http.StatusForbidden)
		return true
	})
	run := startRun(t, project.Shell, []string{"--verbose"}, pulumiUp()...)
	run.Until("both creates to be noted", func() bool { return strings.Count(run.Output(), "create in flight") >= 2 })
	close(release)
	report := run.finish()

	expectFailure(t, report.Result)
	expect(t, "the verdict on the lost create", onlyStack(t, report).Verdicts()["worker"], "creating found adopt")
	state := project.State()
	expect(t, "recorded as worker", recordedIDs(state, "worker"), []string{roleOtherThan(t, cloud, "worker", "taken")})
	expect(t, "recorded as taken", recordedIDs(state, "taken"), nil)
}

func TestRunRefusesToDeployOverAPendingCreate(t *testing.T) {
	t.Parallel()
	project, cloud, create := newWorkerProject(t, lab.Folder(t))
	project.Crash(create)
	cloud.Refuse(lab.Action("GetRole"), http.StatusForbidden, accessDenied)

	refused := startRun(t, project.Shell, nil, pulumiUp()...).finish()
	expect(t, "exit code", refused.Code, 2)
	expect(t, "output of the command", refused.Stdout, "")
	expectMention(t, "the refusal", refused.Stderr, "--allow-pending")
	expect(t, "roles in the cloud", len(roleNames(cloud)), 1)

	expect(t, "exit code of a command that creates nothing", startRun(t, project.Shell, nil, "pulumi", "stack", "export").finish().Code, 0)
	expect(t, "exit code when told to", startRun(t, project.Shell, []string{"--allow-pending"}, "sh", "-c", "exit 4").finish().Code, 4)
}

func TestRunFreesAnEarlierLockOnlyOnEvidence(t *testing.T) {
	t.Parallel()
	project := lab.NewProject(t, lab.Folder(t))
	project.Program(resources(stash("note", "")))
	lab.WriteFile(t, filepath.Join(project.LockDir(), "earlier.json"), lab.LockFile("elsewhere", time.Now()))

	blocked := startRun(t, project.Shell, nil, pulumiUp()...).finish()
	expectFailure(t, blocked.Result)
	expect(t, "locks", lockVerdicts(onlyStack(t, blocked)), []string{"unproven keep"})
	expectMention(t, "the error", project.Stateguard(1, "run", "--stack", "shop/*", "--exclusive", "true").Stderr, "glob")
	expectMention(t, "the error", project.Stateguard(1, "run", "--stack", "shop/nope", "true").Stderr, "no stack matches")

	report := startRun(t, project.Shell, []string{"--stack", "shop/dev", "--exclusive"}, pulumiUp()...).finish()
	expect(t, "exit code", report.Code, 0)
	expect(t, "status", onlyStack(t, report).Status, "repaired")
	expect(t, "resources named note", len(project.State().Named("note")), 1)
}
