package e2e

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"stateguard/e2e/lab"
)

// deployedStack returns a function that copies one really deployed stack to a new backend.
func deployedStack(t *testing.T) func(*testing.T) *lab.Project {
	t.Helper()
	original := lab.NewProject(t, lab.Folder(t))
	original.Program(resources(stash("first", ""), stash("second", `parent: "${first}"`), stash("third", `dependsOn: ["${second}"]`)))
	original.Up()
	return func(t *testing.T) *lab.Project {
		t.Helper()
		backend := lab.Folder(t)
		shell := lab.NewShell(t).With("PULUMI_BACKEND_URL="+backend.URL, "PULUMI_STACK="+lab.StackName)
		lab.Check(t, os.CopyFS(backend.Name, os.DirFS(original.Backend.Name)))
		lab.Check(t, os.CopyFS(shell.Dir, os.DirFS(original.Dir)))
		return &lab.Project{Shell: shell, Backend: backend}
	}
}

func gzipped(t *testing.T, content string) string {
	t.Helper()
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, err := writer.Write([]byte(content))
	lab.Check(t, err)
	lab.Check(t, writer.Close())
	return buffer.String()
}

func TestPulumiAcceptsRestoredStacks(t *testing.T) {
	t.Parallel()
	newCopy := deployedStack(t)
	for _, c := range []struct {
		name   string
		damage func(t *testing.T, p *lab.Project, path, content string)
		flag   string
	}{
		{"truncated", func(t *testing.T, _ *lab.Project, path, content string) {
			lab.WriteFile(t, path, content[:len(content)/2])
		}, "--restore"},
		{"empty", func(t *testing.T, _ *lab.Project, path, _ string) { lab.WriteFile(t, path, "") }, "--restore"},
		{"missing", func(t *testing.T, _ *lab.Project, path, _ string) { lab.Check(t, os.Remove(path)) }, "--restore"},
		{"broken sidecar", func(t *testing.T, _ *lab.Project, path, _ string) { lab.WriteFile(t, path+".attrs", `{"user.cache`) }, ""},
		{"corrupt lock", func(t *testing.T, p *lab.Project, _, _ string) {
			lab.WriteFile(t, filepath.Join(p.LockDir(), "lock.json"), `{"pid":`)
		}, "--exclusive"},
		{"truncated variant that is newer", func(t *testing.T, _ *lab.Project, path, content string) {
			packed := gzipped(t, content)
			lab.WriteFile(t, path+".gz", packed[:len(packed)/2])
			earlier := time.Now().Add(-time.Minute)
			lab.Check(t, os.Chtimes(path, earlier, earlier))
		}, "--restore"},
	} {
		t.Run(c.name, func(t *testing.T) {
			project := newCopy(t)
			healthy := project.State()
			c.damage(t, project, project.CheckpointPath(), lab.ReadFile(t, project.CheckpointPath()))
			if project.Run("pulumi", lab.UpArgs()...).Code == 0 {
				t.Fatal("Pulumi does not mind the damage")
			}
			if scan := project.Run("stateguard", "scan"); scan.Code < 2 {
				t.Errorf("scan exited with %d:\n%s", scan.Code, scan.Output())
			}
			project.Stateguard(0, slices.DeleteFunc([]string{"repair", "--yes", c.flag}, func(arg string) bool { return arg == "" })...)
			expect(t, "the next up", project.Up(), nil)
			expect(t, "resources", project.Export().Resources, healthy.Resources)
			expect(t, "status", project.StackReport(0, "scan").Status, "clean")
		})
	}
}

func TestMendedStacksMatchPulumiStateRepair(t *testing.T) {
	t.Parallel()
	newCopy := deployedStack(t)
	without := func(name string) func([]lab.Resource, []string) []string {
		return func(parsed []lab.Resource, raw []string) []string {
			at := slices.IndexFunc(parsed, func(r lab.Resource) bool { return lab.NameOf(r.URN) == name })
			return slices.Delete(raw, at, at+1)
		}
	}
	for name, edit := range map[string]func(parsed []lab.Resource, raw []string) []string{
		"misordered":          func(_ []lab.Resource, raw []string) []string { slices.Reverse(raw); return raw },
		"dangling dependency": without("second"),
		"dangling parent":     without("first"),
	} {
		t.Run(name, func(t *testing.T) {
			ours, theirs := newCopy(t), newCopy(t)
			const path = "checkpoint.latest.resources"
			content := lab.ReadFile(t, ours.CheckpointPath())
			var raw []string
			for _, resource := range gjson.Get(content, path).Array() {
				raw = append(raw, resource.Raw)
			}
			broken, err := sjson.SetRaw(content, path, "["+strings.Join(edit(ours.State().Resources, raw), ",")+"]")
			lab.Check(t, err)
			lab.WriteFile(t, ours.CheckpointPath(), broken)
			lab.WriteFile(t, theirs.CheckpointPath(), broken)

			theirs.Pulumi("state", "repair", "--yes")
			expect(t, "status", repairNow(ours.Shell, 0).Status, "repaired")
			expect(t, "resources", ours.State().Resources, theirs.State().Resources)
			ours.Up()
		})
	}
}
