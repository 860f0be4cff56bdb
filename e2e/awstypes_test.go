package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"stateguard/e2e/lab"
	"stateguard/pending/rules"
)

const (
	resourcesPath = "checkpoint.latest.resources"
	pendingPath   = "checkpoint.latest.pending_operations"
)

// One deployment serves every type. It runs in waves, and each wave's creates are held while a copy of the
// state is repaired: they are absent. Once it has finished, the same copies are repaired again: they exist.
func TestAWSTypesAreSettled(t *testing.T) {
	t.Parallel()
	table := loadAWSTable(t)
	table.expectBreadth(t)
	cloud := lab.NewAWS(t)
	project := lab.NewProject(t, lab.Folder(t), cloud.Env)
	table.install(project, cloud)
	waves := table.waves()

	var gates []*lab.Hold
	for i := range waves {
		gates = append(gates, cloud.HoldBefore(lab.Action("CreateTopic", awsGate(i))))
	}
	writes := guardWrites(t, cloud)
	started := time.Now()
	up := project.With("AWS_ACCESS_KEY_ID="+deployerKey).Start("pulumi", append(lab.UpArgs(), "--parallel=500")...)
	var crashes []string
	for i, wave := range waves {
		up.AwaitHolds(gates[i])
		release := writes.hold()
		gates[i].Release()
		var crash string
		up.Until("the wave's pending creates", func() bool {
			crash = lab.ReadFile(t, project.CheckpointPath())
			return slices.Equal(slices.Sorted(maps.Keys(byName(crash, pendingPath, "resource.urn"))), wave)
		})
		crashes = append(crashes, crash)
		report, _ := repairCopy(project, crash, started)
		for _, name := range wave {
			expectAWSVerdict(t, "absent", report, name, "absent drop")
		}
		release()
	}
	if result := up.Wait(); result.Code != 0 {
		t.Fatalf("pulumi up failed:\n%s", result.Output())
	}
	finished, truth := lab.ReadFile(t, project.CheckpointPath()), project.State()

	adopted := map[string]string{}
	for i, wave := range waves {
		report, repaired := repairCopy(project, crashes[i], started, "--adopt-likely")
		for _, name := range wave {
			want := "found adopt"
			if table[name].Likely {
				want = "likely adopt"
			}
			expectAWSVerdict(t, "present", report, name, want)
			if resource, ok := byName(repaired, resourcesPath, "urn")[name]; ok {
				adopted[name] = resource.Raw
				if !table[name].MadeUp {
					expect(t, name+"'s ID", resource.Get("id").Str, truth.Named(name)[0].ID)
				}
			}
		}
	}
	lab.WriteFile(t, project.CheckpointPath(), withResources(t, finished, adopted))
	expectOnlyUpdates(project)

	report, _ := repairCopy(project, asStrangers(t, crashes), time.Now())
	for _, name := range slices.Sorted(maps.Keys(table)) {
		expectAWSVerdict(t, "another environment's", report, name, "likely keep", "foreign keep")
	}
}

func (table awsTable) expectBreadth(t *testing.T) {
	t.Helper()
	types, assigned := map[string]bool{}, map[string]bool{}
	for name, row := range table {
		types[awsTypeOf(name)] = true
		if !slices.ContainsFunc(row.rule.Routes, func(route rules.Route) bool { return !route.Searches() }) {
			assigned[awsTypeOf(name)] = true
		}
	}
	t.Logf("%d types, %d of them with IDs that the server assigns", len(types), len(assigned))
	if len(types) < 60 || len(assigned) < 20 {
		t.Error("the table must hold 60 types, 20 of them with IDs that the server assigns")
	}
}

func expectAWSVerdict(t *testing.T, situation string, report lab.StackReport, name string, want ...string) {
	t.Helper()
	entry := pendingNamed(t, report, name)
	if got := entry.Verdict + " " + entry.Action; !slices.Contains(want, got) {
		t.Errorf("%s, %s: %s, want %s: %s", name, situation, got, strings.Join(want, " or "), entry.Reason)
	}
}

// deployerKey tells the deployment's requests from stateguard's.
const deployerKey = "deployer"

// writeGuard holds the deployment's writes on request, and fails the test on any write by stateguard.
type writeGuard struct{ held sync.RWMutex }

func guardWrites(t *testing.T, cloud *lab.AWS) *writeGuard {
	t.Helper()
	guard, read := &writeGuard{}, regexp.MustCompile(`(?i)(^|/)(admin|batch)?(describe|get|list)`)
	cloud.Intercept(func(_ http.ResponseWriter, r lab.Request, _ func(http.ResponseWriter)) bool {
		switch {
		case r.Method == http.MethodGet, r.Method == http.MethodHead:
		case r.Method == http.MethodPost && read.MatchString(r.Action()+r.URI):
		case !strings.Contains(r.Header.Get("Authorization"), "Credential="+deployerKey):
			t.Errorf("stateguard sent %s %s %s", r.Method, r.URI, r.Action())
		case !strings.Contains(r.Body, "gate-"):
			guard.held.RLock()
			defer guard.held.RUnlock()
		}
		return false
	})
	return guard
}

func (g *writeGuard) hold() (release func()) {
	g.held.Lock()
	return g.held.Unlock
}

// repairCopy repairs a checkpoint in a backend of its own, under the lock of a run that began at started.
func repairCopy(project *lab.Project, checkpoint string, started time.Time, args ...string) (lab.StackReport, string) {
	t := project.T
	t.Helper()
	backend := lab.Folder(t)
	crashed := &lab.Project{Shell: project.With("PULUMI_BACKEND_URL=" + backend.URL), Backend: backend}
	lab.WriteFile(t, filepath.Join(backend.Name, ".pulumi", "meta.yaml"), "version: 1\n")
	lab.WriteFile(t, crashed.CheckpointPath(), checkpoint)
	lock := filepath.Join(crashed.LockDir(), "dead.json")
	lab.WriteFile(t, lock, `{"pid":7,"username":"ci","hostname":"gone","timestamp":"`+started.Format(time.RFC3339Nano)+`"}`)
	lab.Check(t, os.Chtimes(lock, started, started))

	// Any exit code will do: the verdicts say more.
	result := crashed.Run("stateguard", append([]string{"repair", "--json", "--yes", "--exclusive", "--settle=0s", "--stack", lab.StackName}, args...)...)
	var report lab.Report
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || len(report.Stacks) != 1 || report.Stacks[0].Error != "" {
		t.Fatalf("the repair failed:\n%.6000s", result.Output())
	}
	return report.Stacks[0], lab.ReadFile(t, crashed.CheckpointPath())
}

// byName indexes a list in a checkpoint by the name in each item's URN.
func byName(checkpoint, list, urn string) map[string]gjson.Result {
	items := map[string]gjson.Result{}
	for _, item := range gjson.Get(checkpoint, list).Array() {
		items[lab.NameOf(item.Get(urn).Str)] = item
	}
	return items
}

func withList(t *testing.T, checkpoint, path string, items []string) string {
	t.Helper()
	changed, err := sjson.SetRaw(checkpoint, path, "["+strings.Join(items, ",")+"]")
	lab.Check(t, err)
	return changed
}

// withResources replaces the named resources of a checkpoint.
func withResources(t *testing.T, checkpoint string, replacements map[string]string) string {
	t.Helper()
	var all []string
	for _, resource := range gjson.Get(checkpoint, resourcesPath).Array() {
		replacement, ok := replacements[lab.NameOf(resource.Get("urn").Str)]
		if !ok {
			replacement = resource.Raw
		}
		all = append(all, replacement)
	}
	return withList(t, checkpoint, resourcesPath, all)
}

// asStrangers returns the state of a stack that owns nothing, and died while asking for all the same things.
func asStrangers(t *testing.T, crashes []string) string {
	t.Helper()
	var entries []string
	for _, crash := range crashes {
		for _, entry := range gjson.Get(crash, pendingPath).Array() {
			alone, err := sjson.Delete(entry.Raw, "resource.dependencies")
			lab.Check(t, err)
			alone, err = sjson.Delete(alone, "resource.propertyDependencies")
			lab.Check(t, err)
			entries = append(entries, alone)
		}
	}
	return withList(t, crashes[0], pendingPath, entries)
}

// expectOnlyUpdates checks that Pulumi would create, replace and delete nothing.
func expectOnlyUpdates(project *lab.Project) {
	project.T.Helper()
	preview := project.With("AWS_ACCESS_KEY_ID="+deployerKey).Must("pulumi", "preview", "--json", "--non-interactive", "--parallel=32")
	if !gjson.Get(preview, "changeSummary.same").Exists() {
		project.T.Fatalf("the preview has no summary:\n%.6000s", preview)
	}
	for _, step := range gjson.Get(preview, "steps").Array() {
		name, operation := lab.NameOf(step.Get("urn").Str), step.Get("op").Str
		if operation != "same" && operation != "update" {
			project.T.Errorf("after the adoption, Pulumi would %s %s: %s", operation, name, step.Get("replaceReasons|@ugly").Raw)
		} else if operation == "update" {
			project.T.Logf("after the adoption, Pulumi would update %s: %s", name, step.Get("diffReasons|@ugly").Raw)
		}
	}
}
