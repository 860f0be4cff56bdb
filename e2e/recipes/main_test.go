// Package recipes runs what users copy: the action, the files in deploy/ and the commands in the docs.
package recipes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"stateguard/e2e/lab"
	"stateguard/fixtures"
)

func TestMain(m *testing.M) {
	fixtures.ServeIfPlugin()
	os.Exit(lab.Main(m))
}

func repoFile(name string) string { return filepath.Join(lab.RepoDir(), name) }

func readYAML(t *testing.T, name string, into any) {
	t.Helper()
	lab.Check(t, yaml.Unmarshal([]byte(lab.ReadFile(t, repoFile(name))), into))
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func exits(t *testing.T, result lab.Result, want int) {
	t.Helper()
	if result.Code != want {
		t.Fatalf("exit status %d, want %d:\n%s", result.Code, want, result.Output())
	}
}

// A shop is a project that the real Pulumi CLI deploys to a folder cloud, with stateguard on its PATH.
// Its one create reaches the cloud and then hangs, until the cloud is freed.
type shop struct {
	*lab.Project
	cloud fixtures.Cloud
}

func newShop(t *testing.T, backend lab.Bucket) shop {
	t.Helper()
	cloud := fixtures.Cloud{Dir: t.TempDir()}
	env, err := cloud.Install()
	lab.Check(t, err)
	bin := filepath.Join(cloud.Dir, "bin")
	lab.Check(t, os.Symlink(lab.Binary(t), filepath.Join(bin, "stateguard")))
	path := strings.Join([]string{bin, filepath.Dir(lab.Tool(t, "pulumi")), os.Getenv("PATH")}, ":")
	project := lab.NewProject(t, backend, lab.Env(env).With("PATH="+path, "STATEGUARD_SETTLE=0s"))
	project.Program("resources:\n  orders: {type: folder:index:Database}\n")
	lab.Check(t, cloud.Break(fixtures.Faults{StallAfter: []string{"orders"}}))
	return shop{project, cloud}
}

func (s shop) databases() int {
	objects, err := s.cloud.Objects()
	lab.Check(s.T, err)
	return len(objects)
}

// crash kills a deployment and all beneath it, once its create has reached the cloud.
func (s shop) crash(deployment *lab.Process) {
	deployment.Until("the create", func() bool { return s.databases() > 0 })
	deployment.Kill()
	lab.Check(s.T, s.cloud.Break(fixtures.Faults{}))
}

// requireRecovered checks that the next deployment has nothing to do.
func (s shop) requireRecovered() {
	s.T.Helper()
	if steps := s.Up(); len(steps) > 0 || s.databases() != 1 {
		s.T.Errorf("the next up did %v, and the cloud holds %d databases", steps, s.databases())
	}
}
