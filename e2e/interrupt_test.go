package e2e

import (
	"net/http"
	"syscall"
	"testing"

	"stateguard/e2e/lab"
)

func TestRepairKilledAtAnyWriteIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	for name, holdAt := range map[string]func(*lab.Proxy, lab.Match) *lab.Hold{"before": (*lab.Proxy).HoldBefore, "after": (*lab.Proxy).HoldAfter} {
		t.Run(name, func(t *testing.T) {
			kills := 0
			for killAndFinish(t, kills+1, holdAt) {
				kills++
			}
			// At the least: our lock, the backup, the receipt, the state, and the removal of both locks.
			if kills < 6 {
				t.Errorf("the repair was killed at only %d writes", kills)
			}
		})
	}
}

// killAndFinish kills a repair at its nth write, and checks the next one. It returns false if there are fewer writes.
func killAndFinish(t *testing.T, nth int, holdAt func(*lab.Proxy, lab.Match) *lab.Hold) bool {
	t.Helper()
	direct := lab.MinIO(t)
	name := lab.Fleet{Stacks: 1, Resources: 3}.Upload(t, direct)[0]
	shell := lab.NewShell(t, direct.Env).With("PULUMI_BACKEND_URL=" + direct.URL)
	export := func() string { return shell.Must("pulumi", "stack", "export", "--stack", "organization/"+name) }
	crashed := export()
	flags := []string{"--stack", name, "--yes", "--stale-after", "24h", "--unique-hostname"}

	bucket, proxy := direct.Proxied(t)
	writes := func(r lab.Request) bool { return r.Method == http.MethodPut || r.Method == http.MethodDelete }
	hold := holdAt(proxy, func(r lab.Request) bool { return writes(r) && proxy.Count(writes) >= nth })
	repair := shell.Start("stateguard", append([]string{"repair", bucket.URL}, flags...)...)
	select {
	case <-repair.Done():
		expectSuccess(t, repair)
		return false
	case <-hold.Reached():
		repair.Kill()
	}

	shell.Stateguard(0, append([]string{"repair", direct.URL}, flags...)...)
	expect(t, "locks", direct.Keys(t, ".pulumi/locks/"), nil)
	expect(t, "status", shell.StackReport(0, "scan", direct.URL).Status, "clean")
	shell.Stateguard(0, "undo", direct.URL, "--stack", name, "--yes")
	expect(t, "the state after undo", export(), crashed)
	return true
}

func TestSignalledRepairLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	project, cloud := newAWSProject(t, resources(role("worker", "", "")))
	project.Crash(cloud.HoldAfter(lab.Action("CreateRole")))
	locks, crashed := project.Locks(), lab.ReadFile(t, project.CheckpointPath())

	read := cloud.HoldBefore(lab.Action("GetRole"))
	repair := project.Start("stateguard", "repair", "--yes")
	repair.AwaitHolds(read)
	repair.Signal(syscall.SIGTERM)
	if result := repair.Wait(); result.Code == 0 {
		t.Errorf("an interrupted repair reports success:\n%s", result.Output())
	}
	repair.ExpectNoSurvivors()
	expect(t, "locks", project.Locks(), locks)
	expect(t, "checkpoint", lab.ReadFile(t, project.CheckpointPath()), crashed)
}
