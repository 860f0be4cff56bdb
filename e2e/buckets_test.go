package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stateguard/e2e/lab"
)

var workerAdoptedAlertsDropped = verdicts{"worker": "creating found adopt", "alerts": "creating absent drop"}

func TestCrashIsRecoveredOnEveryCloudStore(t *testing.T) {
	t.Parallel()
	for _, store := range []struct {
		name     string
		open     func(testing.TB) lab.Bucket
		env      lab.Env
		evidence []string
	}{
		{"S3", lab.MinIO, lab.Env{"PULUMI_DIY_BACKEND_GZIP=true"}, []string{"--unique-hostname"}},
		{"GCS", lab.GCS, lab.Env{"PULUMI_DIY_BACKEND_ZSTD=true"}, []string{"--exclusive"}},
		{"Azure", lab.Azurite, nil, []string{"--exclusive", "--stack", "dev"}},
	} {
		t.Run(store.name, func(t *testing.T) {
			t.Parallel()
			cloud := lab.NewAWS(t)
			project := lab.NewProject(t, store.open(t), cloud.Env, store.env)
			crashAfterAnchor(project, cloud)

			// Another machine with this hostname could hold a lock in a bucket.
			expect(t, "locks without evidence", lockVerdicts(repairNow(project.Shell, 3)), []string{"unproven keep"})

			stack := repairNow(project.Shell, 0, store.evidence...)
			expect(t, "locks", lockVerdicts(stack), []string{"dead remove"})
			expect(t, "verdicts", stack.Verdicts(), workerAdoptedAlertsDropped)
			expect(t, "the next up", withoutUpdates(project.Up()), []string{"create alerts"})
			expect(t, "roles", len(roleNames(cloud)), 2)
			expect(t, "status", project.StackReport(0, "scan").Status, "clean")
		})
	}
}

func TestRepairedExportIsImported(t *testing.T) {
	t.Parallel()
	cloud := lab.NewAWS(t)
	project := lab.NewProject(t, lab.Folder(t), cloud.Env)
	crashAfterAnchor(project, cloud)
	project.Pulumi("cancel", "--yes")
	export := project.Pulumi("stack", "export")
	crashed, repaired := filepath.Join(project.Dir, "crashed.json"), filepath.Join(project.Dir, "repaired.json")
	lab.WriteFile(t, crashed, export)

	// An import wipes pending entries, so an export that still has one must not be written.
	repairNow(project.With(lab.OtherAccount), 2, crashed, "--output", repaired)
	if _, err := os.Stat(repaired); err == nil {
		t.Error("an export with unresolved entries was written")
	}

	expect(t, "verdicts", repairNow(project.Shell, 0, crashed, "--output", repaired).Verdicts(), workerAdoptedAlertsDropped)
	expect(t, "the input file", lab.ReadFile(t, crashed), export)
	project.Pulumi("stack", "import", "--file", repaired)
	expectRolesRecorded(t, project, cloud, "anchor", "worker")

	piped := project.With()
	piped.Stdin = export
	piped.Stdin = piped.Stateguard(0, "repair", "-", "--output", "-", "--yes", "--settle", "0s").Stdout
	piped.Must("pulumi", "stack", "import")
	expectRolesRecorded(t, project, cloud, "anchor", "worker")
	expect(t, "the next up", withoutUpdates(project.Up()), []string{"create alerts"})
}

// stacksWithStatus returns the names of a report's stacks, by status.
func stacksWithStatus(report lab.Report) map[string][]string {
	names := map[string][]string{}
	for _, stack := range report.Stacks {
		names[stack.Status] = append(names[stack.Status], stack.Name)
	}
	return names
}

func TestSweepFindsThePlantedStacksDespiteFailingRequests(t *testing.T) {
	t.Parallel()
	fleet := lab.Fleet{Stacks: 2000, Resources: 10}
	direct := lab.MinIO(t)
	planted := fleet.Upload(t, direct)
	bucket, proxy := direct.Proxied(t)
	failures := proxy.FailOnce(0.05)
	shell := lab.NewShell(t, bucket.Env)

	found := stacksWithStatus(shell.Report(2, "scan", bucket.URL))
	expect(t, "stacks that need attention", found["attention"], planted)
	expect(t, "clean stacks", len(found["clean"]), fleet.Stacks-len(planted))
	if failures() < fleet.Stacks/40 {
		t.Errorf("only %d requests failed", failures())
	}
	expect(t, "requests of a scan that are not reads",
		proxy.Count(func(r lab.Request) bool { return r.Method != http.MethodGet && r.Method != http.MethodHead }), 0)

	found = stacksWithStatus(shell.Report(0, "repair", bucket.URL, "--yes", "--stale-after", "24h"))
	expect(t, "repaired stacks", found["repaired"], planted)
	expect(t, "locks", direct.Keys(t, ".pulumi/locks/"), nil)
	expect(t, "clean stacks after the repair", len(stacksWithStatus(shell.Report(0, "scan", direct.URL))["clean"]), fleet.Stacks)
}

func TestPulumiAcceptsTheFleetBeforeAndAfterARepair(t *testing.T) {
	t.Parallel()
	backend := lab.Folder(t)
	planted := lab.Fleet{Stacks: 2, Resources: 50}.Write(t, backend.Name)
	shell := lab.NewShell(t).With("PULUMI_BACKEND_URL=" + backend.URL)
	expectValid := func() {
		t.Helper()
		checked := shell.Run("pulumi", "state", "repair", "--yes", "--stack", "organization/"+planted[0])
		expectMention(t, "Pulumi's integrity check", checked.Output(), "already valid")
	}
	expectValid()
	path := filepath.Join(backend.Name, ".pulumi", "stacks", planted[0]+".json")
	crashed := lab.ReadFile(t, path)

	repairNow(shell, 0, backend.URL, "--stack", planted[0], "--stale-after", "24h")
	expectValid()
	expect(t, "pending entries remain", strings.Contains(lab.ReadFile(t, path), `"creating"`), false)

	shell.Stateguard(0, "undo", backend.URL, "--stack", planted[0], "--yes")
	expect(t, "checkpoint after undo", lab.ReadFile(t, path), crashed)
}

func TestRestrictedCredentials(t *testing.T) {
	t.Parallel()
	bucket := lab.MinIO(t)
	planted := lab.Fleet{Stacks: 1, Resources: 3}.Upload(t, bucket)
	locks := bucket.Keys(t, ".pulumi/locks/")
	allowed := func(actions ...string) *lab.Shell { return lab.NewShell(t, bucket.Allowing(t, actions...)) }
	repair := []string{"repair", bucket.URL, "--stack", planted[0], "--yes", "--stale-after", "24h"}

	reader := allowed("s3:ListBucket", "s3:GetObject")
	expect(t, "status for a reader", reader.StackReport(2, "scan", bucket.URL).Status, "attention")
	expectMention(t, "the error for a reader", reader.Stateguard(1, repair...).Output(), "s3:PutObject", "s3:DeleteObject")
	expectMention(t, "the error without listing", allowed("s3:GetObject").Stateguard(1, "scan", bucket.URL).Output(), "s3:ListBucket")

	// A lock of stateguard's own, once written with these, could never be removed.
	writer := allowed("s3:ListBucket", "s3:GetObject", "s3:PutObject")
	expectMention(t, "the error for a writer that may not delete", writer.Stateguard(1, repair...).Output(), "s3:DeleteObject")
	expect(t, "locks", bucket.Keys(t, ".pulumi/locks/"), locks)

	allowed("s3:ListBucket", "s3:GetObject", "s3:PutObject", "s3:DeleteObject").Stateguard(0, repair...)
	expect(t, "locks after a permitted repair", bucket.Keys(t, ".pulumi/locks/"), nil)
}

func TestSuggestedCommandsWorkWhenPasted(t *testing.T) {
	t.Parallel()
	bucket := lab.MinIO(t)
	lab.Fleet{Stacks: 1, Resources: 3}.Upload(t, bucket)
	shell := lab.NewShell(t, bucket.Env)
	stack := shell.StackReport(2, "scan", bucket.URL)
	// The scan suggests a plan, and the plan suggests applying it.
	for _, wantStatus := range []string{"attention", "repaired"} {
		if len(stack.Next) == 0 {
			t.Fatalf("a stack with the status %s has no next command", stack.Status)
		}
		pasted := shell.Run("/bin/sh", "-c", `stateguard() { "$0" "$@" --json; }; `+stack.Next[0], lab.Binary(t))
		var report lab.Report
		if err := json.Unmarshal([]byte(pasted.Stdout), &report); err != nil || len(report.Stacks) != 1 {
			t.Fatalf("%s gave no report on one stack:\n%s", stack.Next[0], pasted.Output())
		}
		stack = report.Stacks[0]
		expect(t, "status", stack.Status, wantStatus)
	}
}
