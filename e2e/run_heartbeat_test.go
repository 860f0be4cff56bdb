package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"stateguard/e2e/lab"
)

const jobURL = "https://ci.example.com/jobs/42"

func awaitHeartbeat(t *testing.T, p *lab.Process, backend lab.Bucket) {
	t.Helper()
	p.Until("a heartbeat", func() bool { return len(backend.Keys(t, heartbeatsFolder)) > 0 })
}

func awaitNoSurvivors(t *testing.T, p *lab.Process) {
	t.Helper()
	lab.Eventually(t, "every process of the run to end", func() bool { return len(p.Survivors()) == 0 })
}

func TestRunHeartbeatProvesThatARunnerVanished(t *testing.T) {
	t.Parallel()
	project, cloud, create := newWorkerProject(t, lab.MinIO(t))
	run := startRun(t, project.With("CI_JOB_URL="+jobURL), []string{"--heartbeat-timeout", "30s"}, pulumiUp()...)
	run.AwaitHolds(create)
	awaitHeartbeat(t, run.Process, project.Backend)
	run.Kill()

	stack := sweepFromElsewhere(t, project.Backend.URL, cloud.Env)
	expect(t, "locks while the heartbeat is fresh", lockVerdicts(stack), []string{"live keep"})
	expectMention(t, "a report from another home", lab.NewShell(t, cloud.Env).Stateguard(0, "scan", project.Backend.URL).Stdout, jobURL)

	lab.NewShell(t, cloud.Env).Stateguard(2, "scan", project.Backend.URL, "--wait", "5m")
	stack = sweepFromElsewhere(t, project.Backend.URL, cloud.Env)
	expect(t, "locks once it has lapsed", lockVerdicts(stack), []string{"dead remove"})
	expectMention(t, "the reason", stack.Locks[0].Reason, "lapsed")
	expectWorkerRecorded(t, project, cloud)

	expect(t, "exit code of the next run", startRun(t, project.Shell, nil, pulumiUp()...).finish().Code, 0)
	expect(t, "heartbeats after it", project.Backend.Keys(t, heartbeatsFolder), nil)
}

func TestRunThatIsKilledIsFreedAtOnceByItsJob(t *testing.T) {
	t.Parallel()
	project, cloud, create := newWorkerProject(t, lab.MinIO(t))
	run := startRun(t, project.Shell, []string{"--heartbeat-timeout", "1h"}, "sh", "-c", strings.Join(pulumiUp(), " ")+"; sleep 600")
	run.AwaitHolds(create)
	awaitHeartbeat(t, run.Process, project.Backend)
	expect(t, "locks while the run lives", lockVerdicts(repairNow(project.Shell, 3, "--exclusive")), []string{"live keep"})

	run.Signal(syscall.SIGKILL)
	awaitNoSurvivors(t, run.Process)
	otherJob := project.With("HOME=" + t.TempDir())
	expect(t, "locks as another job sees them", lockVerdicts(repairNow(otherJob, 3)), []string{"live keep"})
	expect(t, "locks as its own job does", lockVerdicts(repairNow(project.Shell, 0)), []string{"dead remove"})
	expectWorkerRecorded(t, project, cloud)
}

func TestRunRidesOutABriefOutageAndStopsInALongOne(t *testing.T) {
	t.Parallel()
	direct := lab.MinIO(t)
	backend, storage := direct.Proxied(t)
	project, _, create := newWorkerProject(t, backend)
	run := startRun(t, project.Shell, []string{"--heartbeat-timeout", "24s", "--verbose"}, pulumiUp()...)
	run.AwaitHolds(create)
	awaitHeartbeat(t, run.Process, direct)

	restore := storage.Refuse(lab.Any, http.StatusServiceUnavailable, "")
	awaitOutput(run.Process, "heartbeat not renewed")
	restore()
	// So many take longer than the run would have waited for the storage.
	renewal := lab.Path(http.MethodPut, heartbeatsFolder)
	enough := storage.Count(renewal) + 8
	run.Until("renewals", func() bool { return storage.Count(renewal) >= enough })
	expect(t, "what a brief outage made the run say", strings.Contains(run.Output(), "stateguard:"), false)

	storage.Hang(lab.Any)
	engine := descendantNamed(t, run.Process, "pulumi")
	lapsed := lab.NewShell(t, direct.Env).StackReport(2, "scan", direct.URL, "--wait", "5m")
	expect(t, "the lock in the end", lockVerdicts(lapsed), []string{"dead remove"})
	expect(t, "whether the engine outlived its heartbeat", syscall.Kill(engine, 0) == nil, false)
	expectMention(t, "the run's output", run.Output(), "stopping the deployment")
}

func TestRunThatIsSuspendedLosesItsDeploymentBeforeItsHeartbeat(t *testing.T) {
	t.Parallel()
	project, cloud, create := newWorkerProject(t, lab.MinIO(t))
	run := startRun(t, project.Shell, []string{"--heartbeat-timeout", "12s"}, pulumiUp()...)
	run.AwaitHolds(create)
	awaitHeartbeat(t, run.Process, project.Backend)
	engine := descendantNamed(t, run.Process, "pulumi")

	run.Signal(syscall.SIGSTOP)
	lab.NewShell(t, cloud.Env).Stateguard(2, "scan", project.Backend.URL, "--wait", "5m")
	expect(t, "whether the engine outlived its heartbeat", syscall.Kill(engine, 0) == nil, false)

	run.Signal(syscall.SIGCONT)
	expect(t, "exit code", run.finish().Code, 128+int(syscall.SIGKILL))
	expectWorkerRecorded(t, project, cloud)
}

func TestRunThatLosesTheLockLeavesTheWinnerAlone(t *testing.T) {
	t.Parallel()
	// In containers of their own the two cannot see each other's processes, and their engines have much the same PIDs.
	backends := map[string]func(testing.TB) lab.Bucket{"a bucket": lab.MinIO, "a shared folder": lab.Folder}
	for name, newBackend := range backends {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project, cloud, create := newWorkerProject(t, newBackend(t))
			start := func() supervised {
				reportFile := filepath.Join(t.TempDir(), "report.json")
				args := inContainer(t, runArgs(reportFile, nil, pulumiUp()...)...)
				return supervised{project.With("XDG_CACHE_HOME="+t.TempDir()).Start(systemProgram(t, "unshare"), args...), t, reportFile}
			}
			winner := start()
			winner.AwaitHolds(create)

			// Without the flag it would not even start, because the winner's create is pending.
			refused := start().finish()
			expect(t, "exit code of a contender", refused.Code, 3)
			reportFile := filepath.Join(t.TempDir(), "report.json")
			lost := project.With("XDG_CACHE_HOME="+t.TempDir()).Run(systemProgram(t, "unshare"),
				inContainer(t, runArgs(reportFile, []string{"--allow-pending"}, pulumiUp()...)...)...)
			expectFailure(t, lost)
			expectMention(t, "Pulumi's complaint", lost.Output(), "currently locked")
			expect(t, "locks after the loser's clean-up", lockVerdicts(project.StackReport(3, "scan")), []string{"live keep"})

			create.Release()
			expect(t, "exit code of the winner", winner.finish().Code, 0)
			expectWorkerRecorded(t, project, cloud)
		})
	}
}

func TestRunLeavesTheLockOfATwinWithItsEnginesPID(t *testing.T) {
	t.Parallel()
	// The engine gets PID 500 in each container. The loser's starts first, so the winner's lock looks just like its own.
	const spendPIDs = `while [ "$(sh -c 'echo $$')" -lt 499 ]; do :; done; `
	direct := lab.MinIO(t)
	proxied, storage := direct.Proxied(t)
	project, cloud, create := newWorkerProject(t, direct)
	start := func(backend lab.Bucket) *lab.Process {
		return project.With("XDG_CACHE_HOME="+t.TempDir(), "PULUMI_STACK=dev", "PULUMI_BACKEND_URL="+backend.URL).Start(systemProgram(t, "unshare"),
			inContainer(t, "run", "--verbose", "--settle", "0s", "--", "sh", "-c", spendPIDs+strings.Join(pulumiUp(), " ")+"; exit $?")...)
	}
	attempt := storage.HoldBefore(lab.Path(http.MethodPut, ".pulumi/locks/"))
	loser := start(proxied)
	loser.AwaitHolds(attempt)
	winner := start(direct)
	winner.AwaitHolds(create)
	attempt.Release()

	lost := loser.Wait()
	t.Log(lost.Stderr)
	expectFailure(t, lost)
	expect(t, "locks after the loser's clean-up", lockVerdicts(project.StackReport(3, "scan")), []string{"live keep"})
	create.Release()
	expectSuccess(t, winner)
	expectWorkerRecorded(t, project, cloud)
}
