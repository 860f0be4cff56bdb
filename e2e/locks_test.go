package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"stateguard/e2e/lab"
)

// expectLeftAlone runs each command that could free a lock against a running deployment.
func expectLeftAlone(t *testing.T, project *lab.Project) {
	t.Helper()
	var lock lab.LockReport
	for _, flags := range [][]string{nil, {"--exclusive"}, {"--unique-hostname"}, {"--stale-after", "1ms"}} {
		stack := repairNow(project.Shell, 3, append(flags, "--stack", "shop/dev")...)
		expect(t, fmt.Sprint("status with ", flags), stack.Status, "busy")
		if len(stack.Locks) != 1 {
			t.Fatalf("with %v the report lists %d locks, want one", flags, len(stack.Locks))
		}
		lock = stack.Locks[0]
		expect(t, fmt.Sprint("action with ", flags), lock.Action, "keep")
	}
	refused := project.Run("stateguard", "unlock", "--stack", "shop/dev", "--lock", lock.ID)
	if refused.Code == 0 {
		t.Fatalf("unlock removed the lock of a running deployment:\n%s", refused.Output())
	}
	expectMention(t, "the refusal", refused.Output(), "--force")
}

func expectSuccess(t *testing.T, process *lab.Process) {
	t.Helper()
	if result := process.Wait(); result.Code != 0 {
		t.Fatalf("exit %d:\n%s", result.Code, result.Output())
	}
}

func TestRunningDeploymentKeepsItsLockAndState(t *testing.T) {
	t.Parallel()
	project, cloud := newAWSProject(t, resources(role("worker", "", "")))
	create := cloud.HoldAfter(lab.Action("CreateRole"))
	up := project.StartUp()
	up.AwaitHolds(create)
	locks, checkpoint := project.Locks(), lab.ReadFile(t, project.CheckpointPath())

	expectLeftAlone(t, project)
	expect(t, "lock verdict", lockVerdicts(project.StackReport(3, "scan")), []string{"live keep"})
	expect(t, "locks", project.Locks(), locks)
	expect(t, "checkpoint", lab.ReadFile(t, project.CheckpointPath()), checkpoint)

	create.Release()
	expectSuccess(t, up)
	expectRolesRecorded(t, project, cloud, "worker")
}

func TestRunningDeploymentKeepsItsLockInABucket(t *testing.T) {
	t.Parallel()
	bucket, proxy := lab.MinIO(t).Proxied(t)
	project := lab.NewProject(t, bucket)
	project.Program(resources(stash("note", "")))
	write := proxy.HoldAfter(lab.Path(http.MethodPut, "stacks/shop/dev.json"))
	up := project.StartUp()
	up.AwaitHolds(write)
	locks := bucket.Keys(t, ".pulumi/locks/")

	expectLeftAlone(t, project)
	expect(t, "locks", bucket.Keys(t, ".pulumi/locks/"), locks)
	write.Release()
	expectSuccess(t, up)
}

func TestDeploymentIsLockedOutDuringARepair(t *testing.T) {
	t.Parallel()
	project, cloud := newAWSProject(t, resources(role("worker", "", "")))
	project.Crash(cloud.HoldAfter(lab.Action("CreateRole")))
	// With the dead lock gone, only stateguard's own can stop a deployment.
	project.Pulumi("cancel", "--yes")

	read := cloud.HoldBefore(lab.Action("GetRole"))
	repair := project.Start("stateguard", "repair", "--yes", "--settle", "0s")
	repair.AwaitHolds(read)
	if up := project.Run("pulumi", lab.UpArgs()...); up.Code == 0 || !strings.Contains(up.Output(), "locked") {
		t.Errorf("pulumi up was not locked out: exit %d\n%s", up.Code, up.Output())
	}

	// A repair that is killed leaves its own lock, which the next one frees.
	repair.Kill()
	expect(t, "locks of the killed repair", len(project.Locks()), 1)
	expect(t, "verdicts", repairNow(project.Shell, 0).Verdicts(), verdicts{"worker": "creating found adopt"})
	expect(t, "locks", project.Locks(), nil)
	expectRolesRecorded(t, project, cloud, "worker")
}

func TestRepairsRacingADeploymentDoNoHarm(t *testing.T) {
	t.Parallel()
	const count = 40
	var chain, want []string
	for i := range count {
		after := ""
		if i > 0 {
			after = fmt.Sprintf(`dependsOn: ["${note%02d}"]`, i-1)
		}
		chain = append(chain, stash(fmt.Sprintf("note%02d", i), after))
		want = append(want, fmt.Sprintf("note%02d", i))
	}
	project := lab.NewProject(t, lab.Folder(t))
	project.Program(resources(chain...))
	lab.Binary(t)

	up := project.StartUp()
	for up.Running() {
		var repairs []*lab.Process
		for range 3 {
			repairs = append(repairs, project.Start("stateguard", "repair", "--yes", "--settle", "0s", "--exclusive", "--stack", "shop/dev"))
		}
		for _, repair := range repairs {
			if result := repair.Wait(); result.Code != 0 && result.Code != 3 {
				t.Errorf("a repair exited with %d, want clean or busy:\n%s", result.Code, result.Output())
			}
		}
	}
	expectSuccess(t, up)

	var got []string
	for _, resource := range project.State().Resources {
		if name := lab.NameOf(resource.URN); strings.HasPrefix(name, "note") {
			got = append(got, name)
		}
	}
	expect(t, "resources", got, want)
	expect(t, "locks", project.Locks(), nil)
	if _, err := os.Stat(project.Backend.Name + "/.pulumi/stateguard"); err == nil {
		t.Error("a repair wrote to a healthy stack")
	}
}
