package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"stateguard/e2e/lab"
)

func TestInterruptedHelmReleases(t *testing.T) {
	t.Parallel()
	// Helm stores the release as pending in a Secret, creates the objects, and then updates that Secret.
	for name, c := range map[string]struct {
		hold    func(*lab.Cluster) *lab.Hold
		verdict string
	}{
		"not begun": {func(c *lab.Cluster) *lab.Hold { return c.HoldBefore(lab.Path(http.MethodPost, "/secrets")) }, "creating absent drop"},
		"half done": {func(c *lab.Cluster) *lab.Hold { return c.HoldAfter(lab.Path(http.MethodPost, "/configmaps")) }, "creating absent drop"},
		"installed": {func(c *lab.Cluster) *lab.Hold { return c.HoldAfter(lab.Path(http.MethodPut, "/secrets/")) }, "creating found adopt"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lab.Tool(t, "pulumi-resource-kubernetes")
			cluster, chart := lab.NewCluster(t), t.TempDir()
			lab.WriteFile(t, filepath.Join(chart, "Chart.yaml"), "apiVersion: v2\nname: site\nversion: 1.0.0\n")
			lab.WriteFile(t, filepath.Join(chart, "templates", "settings.yaml"),
				"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  mode: {{ .Values.mode }}\n")
			project := lab.NewProject(t, lab.Folder(t), cluster.Env)
			deploy := func(mode string) {
				project.Program(resources(declare("site", "kubernetes:helm.sh/v3:Release",
					"chart: "+chart+", namespace: "+cluster.Namespace+", values: {mode: "+mode+"}", "")))
			}
			liveModes := func() string {
				return gjson.Get(cluster.Call(http.MethodGet, objectsPath(cluster, "configmaps"), ""), "items.#.data.mode").Raw
			}
			deploy("fast")
			project.Crash(c.hold(cluster))

			if name == "half done" {
				// Helm would refuse to upgrade it, so the operator has to uninstall it first.
				expect(t, "verdicts", repairNow(project.Shell, 2).Verdicts(), verdicts{"site": "creating unknown keep"})
				cluster.Call(http.MethodDelete, objectsPath(cluster, "configmaps"), "")
				cluster.Call(http.MethodDelete, objectsPath(cluster, "secrets"), "")
			}
			expect(t, "verdicts", repairNow(project.Shell, 0).Verdicts(), verdicts{"site": c.verdict})
			if changes := project.Up(); name == "installed" {
				expect(t, "the next up", changes, nil)
			}
			expect(t, "settings", liveModes(), `["fast"]`)
			expect(t, "a further up", project.Up(), nil)
			deploy("slow")
			expect(t, "an up that changes it", project.Up(), []string{"update site"})
			expect(t, "changed settings", liveModes(), `["slow"]`)
			project.Pulumi("destroy", "--yes", "--skip-preview")
			expect(t, "objects after destroy", append(objectIDs(cluster, "secrets"), objectIDs(cluster, "configmaps")...), nil)
		})
	}
}

func TestCustomResourcesPatchesAndGeneratedNames(t *testing.T) {
	t.Parallel()
	lab.Tool(t, "pulumi-resource-kubernetes")
	cluster := lab.NewCluster(t)
	group := cluster.Namespace + ".example.com"
	cluster.Call(http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", strings.ReplaceAll(
		`{"metadata": {"name": "widgets.GROUP"}, "spec": {"group": "GROUP", "scope": "Namespaced", "names": {"plural": "widgets", "kind": "Widget"},
		"versions": [{"name": "v1", "served": true, "storage": true,
		"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`, "GROUP", group))
	cluster.Call(http.MethodPost, objectsPath(cluster, "serviceaccounts"), `{"metadata": {"name": "shared"}}`)
	project := lab.NewProject(t, lab.Folder(t), cluster.Env)
	widget := func(name string) string {
		return `{apiVersion: ` + group + `/v1, kind: Widget, metadata: {name: ` + name + `, namespace: ` + cluster.Namespace + `}, spec: {size: 3}}`
	}
	project.Program(resources(
		declare("widgets", "kubernetes:yaml/v2:ConfigGroup", "objs: ["+widget("shop-dev-sent")+", "+widget("unsent")+"]", ""),
		declare("label", "kubernetes:core/v1:ServiceAccountPatch", "metadata: {name: shared, labels: {team: shop}}", ""),
		// The provider takes generateName only without server-side apply.
		declare("client", "pulumi:providers:kubernetes", "enableServerSideApply: false", ""),
		declare("job", "kubernetes:core/v1:ConfigMap", "metadata: {generateName: job-}", "provider: '${client}'")))
	project.Crash(cluster.HoldAfter(lab.Path(http.MethodPatch, "/widgets/shop-dev-sent")), cluster.HoldBefore(lab.Path(http.MethodPatch, "/widgets/unsent")),
		cluster.HoldAfter(lab.Path(http.MethodPatch, "/serviceaccounts/")), cluster.HoldAfter(lab.Path(http.MethodPost, "/configmaps")))

	// This version of the provider has no List, so only the operator can name the generated object.
	prefix := cluster.Namespace + "/"
	expect(t, "verdicts", repairNow(project.Shell, 2).Verdicts(), verdicts{
		prefix + "shop-dev-sent": "creating found adopt", prefix + "unsent": "creating absent drop",
		"label": "creating logical drop", "job": "creating unknown keep",
	})
	answer := "urn:pulumi:dev::shop::kubernetes:core/v1:ConfigMap::job=" + objectIDs(cluster, "configmaps")[0]
	expect(t, "status", repairNow(project.Shell, 0, "--adopt", answer).Status, "repaired")
	expect(t, "the next up", project.Up(), []string{"create label", "create " + prefix + "unsent"})
}
