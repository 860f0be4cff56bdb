package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"stateguard/e2e/lab"
)

const podTemplate = `"selector": {"matchLabels": {"app": "web"}}, "template": {"metadata": {"labels": {"app": "web"}},` +
	` "spec": {"containers": [{"name": "web", "image": "web"}]}}`

func objectsPath(cluster *lab.Cluster, kind string) string {
	group := "/api/v1"
	if kind == "deployments" || kind == "replicasets" {
		group = "/apis/apps/v1"
	}
	return group + "/namespaces/" + cluster.Namespace + "/" + kind
}

// objectIDs returns the namespace/name of every object of a kind.
func objectIDs(cluster *lab.Cluster, kind string) []string {
	var ids []string
	for _, name := range gjson.Get(cluster.Call(http.MethodGet, objectsPath(cluster, kind), ""), "items.#.metadata.name").Array() {
		ids = append(ids, cluster.Namespace+"/"+name.String())
	}
	return ids
}

// becomeReady does for the Deployment and the claim what the missing controllers would.
func becomeReady(cluster *lab.Cluster) {
	first := func(kind string) (path string, metadata gjson.Result) {
		metadata = gjson.Get(cluster.Call(http.MethodGet, objectsPath(cluster, kind), ""), "items.0.metadata")
		return objectsPath(cluster, kind) + "/" + metadata.Get("name").String(), metadata
	}
	claim, _ := first("persistentvolumeclaims")
	cluster.Call(http.MethodPatch, claim+"/status", `{"status": {"phase": "Bound"}}`)

	const revision = `"annotations": {"deployment.kubernetes.io/revision": "1"}`
	const counts = `"replicas": 1, "readyReplicas": 1, "availableReplicas": 1`
	deployment, owner := first("deployments")
	cluster.Call(http.MethodPost, objectsPath(cluster, "replicasets"), fmt.Sprintf(
		`{"metadata": {"name": "web", %s, "ownerReferences": [{"apiVersion": "apps/v1", "kind": "Deployment", "name": %s, "uid": %s}]}, "spec": {%s}}`,
		revision, owner.Get("name").Raw, owner.Get("uid").Raw, podTemplate))
	cluster.Call(http.MethodPatch, objectsPath(cluster, "replicasets")+"/web/status", `{"status": {`+counts+`}}`)
	cluster.Call(http.MethodPatch, deployment+"/status", fmt.Sprintf(
		`{"metadata": {%s}, "status": {%s, "updatedReplicas": 1, "observedGeneration": %s, "conditions": [`+
			`{"type": "Available", "status": "True"}, {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]}}`,
		revision, counts, owner.Get("generation").Raw))
}

// crashInKubernetes leaves a Deployment and a claim that exist but are not ready, and a ConfigMap that was never sent.
func crashInKubernetes(t *testing.T) (*lab.Project, *lab.Cluster) {
	t.Helper()
	lab.Tool(t, "pulumi-resource-kubernetes")
	cluster := lab.NewCluster(t)
	project := lab.NewProject(t, lab.Folder(t), cluster.Env)
	metadata := "metadata: {namespace: " + cluster.Namespace + "}, "
	project.Program(resources(
		declare("web", "kubernetes:apps/v1:Deployment", metadata+"spec: {"+podTemplate+"}", ""),
		// This one takes its namespace from the kubeconfig.
		declare("data", "kubernetes:core/v1:PersistentVolumeClaim", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}", ""),
		declare("settings", "kubernetes:core/v1:ConfigMap", metadata+"data: {mode: fast}", "")))
	project.Crash(cluster.HoldAfter(lab.Path(http.MethodPatch, "/deployments/")),
		cluster.HoldAfter(lab.Path(http.MethodPatch, "/persistentvolumeclaims/")), cluster.HoldBefore(lab.Path(http.MethodPatch, "/configmaps/")))
	expect(t, "pending after the crash", project.State().Operations(), []string{"creating data", "creating settings", "creating web"})
	return project, cluster
}

func TestCrashedKubernetesDeploymentIsRecovered(t *testing.T) {
	t.Parallel()
	project, cluster := crashInKubernetes(t)
	crashed := lab.ReadFile(t, project.CheckpointPath())
	writes := func(r lab.Request) bool { return r.Method != http.MethodGet }
	writesBefore := cluster.Count(writes)

	// The provider answers for a cluster that it cannot reach as if nothing were there.
	down := lab.NewCluster(t)
	down.Close()
	expect(t, "verdicts with the cluster unreachable", repairNow(project.With(down.Env...), 2).Verdicts(),
		verdicts{"web": "creating unknown keep", "data": "creating unknown keep", "settings": "creating unknown keep"})
	expect(t, "checkpoint", lab.ReadFile(t, project.CheckpointPath()), crashed)

	expect(t, "verdicts", repairNow(project.Shell, 0).Verdicts(),
		verdicts{"web": "creating found adopt", "data": "creating found adopt", "settings": "creating absent drop"})
	expect(t, "writes of stateguard to the cluster", cluster.Count(writes)-writesBefore, 0)
	expect(t, "locks", project.Locks(), nil)

	// Neither was ready when it was adopted, so the next up has to wait for both.
	becomeReady(cluster)
	expect(t, "the next up", project.Up(), []string{"create settings", "update data", "update web"})
	state := project.State()
	for name, kind := range map[string]string{"web": "deployments", "data": "persistentvolumeclaims", "settings": "configmaps"} {
		expect(t, kind, objectIDs(cluster, kind), recordedIDs(state, name))
		expect(t, "unfinished work of "+name, state.Named(name)[0].InitErrors, nil)
	}
	expect(t, "a further up", project.Up(), nil)
}

func TestAdoptedKubernetesObjectsCanBeChangedAndDestroyed(t *testing.T) {
	t.Parallel()
	lab.Tool(t, "pulumi-resource-kubernetes")
	cluster := lab.NewCluster(t)
	project := lab.NewProject(t, lab.Folder(t), cluster.Env)
	const password = "hunter2-kubernetes"
	program := func(version string) string {
		return resources(
			declare("login", "kubernetes:core/v1:Secret", "stringData: {password: "+password+version+"}", ""),
			declare("settings", "kubernetes:core/v1:ConfigMap", "metadata: {name: settings, labels: {version: "+version+"}}, data: {mode: fast}", ""),
			declare("reader", "kubernetes:rbac.authorization.k8s.io/v1:ClusterRole", "rules: [{apiGroups: [apps], resources: [deployments], verbs: ["+version+"]}]", ""))
	}
	project.Program(program("get"))
	project.Crash(cluster.HoldAfter(lab.Path(http.MethodPatch, "/secrets/")),
		cluster.HoldAfter(lab.Path(http.MethodPatch, "/configmaps/")), cluster.HoldAfter(lab.Path(http.MethodPatch, "/clusterroles/")))

	// A name given in the program is tied to the run by a creation time, which the cluster keeps to the second.
	expect(t, "status", repairNow(project.Shell, 0, "--adopt-likely").Status, "repaired")
	stored := filesUnder(t, project.Backend.Name)
	if strings.Contains(stored, password) || strings.Contains(stored, base64.StdEncoding.EncodeToString([]byte(password))) {
		t.Error("the Secret is stored in plain text")
	}
	expect(t, "the next up", project.Up(), nil)

	// Under another field manager than the create's, these changes would conflict.
	project.Program(program("list"))
	expect(t, "an up that changes each", project.Up(),
		[]string{"create-replacement login", "delete-replaced login", "replace login", "update reader", "update settings"})
	project.Pulumi("destroy", "--yes", "--skip-preview")
	expect(t, "objects after destroy", append(objectIDs(cluster, "secrets"), objectIDs(cluster, "configmaps")...), nil)
}

func TestPodStartTimesDecideOnLocks(t *testing.T) {
	t.Parallel()
	cluster, backend := lab.NewCluster(t), lab.Folder(t)
	lab.Fleet{Stacks: 8}.Write(t, backend.Name)
	now := time.Now().UTC()
	startPod := func(name, phase string, restarts int, containerStart time.Time) {
		pods := objectsPath(cluster, "pods")
		cluster.Call(http.MethodPost, pods, `{"metadata": {"name": "`+name+`"}, "spec": {"containers": [{"name": "main", "image": "pulumi"}]}}`)
		state := fmt.Sprintf(`"running": {"startedAt": %q}`, containerStart.Format(time.RFC3339))
		if phase == "Failed" {
			state = fmt.Sprintf(`"terminated": {"exitCode": 137, "startedAt": %q}`, containerStart.Format(time.RFC3339))
		}
		cluster.Call(http.MethodPatch, pods+"/"+name+"/status", fmt.Sprintf(
			`{"status": {"phase": %q, "startTime": %q, "containerStatuses": [{"name": "main", "restartCount": %d, "state": {%s}}]}}`,
			phase, now.Format(time.RFC3339), restarts, state))
	}
	// The API server stamps a pod with the present, so a lock taken after a pod started lies ahead.
	before, after := now.Add(-time.Hour), now.Add(time.Hour)
	startPod("deploy-reborn", "Running", 0, now)
	startPod("deploy-steady", "Running", 0, now)
	startPod("deploy-restarted", "Running", 1, after.Add(time.Hour))
	startPod("deploy-failed", "Failed", 0, now)
	cases := []struct {
		stack, host string
		taken       time.Time
		wantDead    bool
	}{
		{"service0/test", "deploy-gone", before, true},
		{"service0/staging", "deploy-reborn", before, true},
		{"service0/prod", "deploy-steady", after, false},
		{"service1/dev", "deploy-restarted", after, true},
		{"service1/test", "deploy-failed", after, true},
		{"service1/staging", "laptop", before, false},
	}
	for _, c := range cases {
		lab.WriteFile(t, filepath.Join(backend.Name, ".pulumi", "locks", "organization", c.stack, "lock.json"), lab.LockFile(c.host, c.taken))
	}
	deadLocks := func(env lab.Env, args ...string) map[string]bool {
		dead := map[string]bool{}
		for _, stack := range lab.NewShell(t, env).Report(2, "scan", append(args, backend.URL)...).Stacks {
			if len(stack.Locks) > 0 && stack.Locks[0].Verdict == "dead" {
				dead[stack.Name] = true
			}
		}
		return dead
	}
	pods := []string{"--pods", cluster.Namespace + "/deploy-*"}

	dead := deadLocks(cluster.Env, pods...)
	for _, c := range cases {
		expect(t, "the lock of "+c.host+" is dead", dead[c.stack], c.wantDead)
	}
	expect(t, "dead locks without --pods", deadLocks(cluster.Env), nil)
	// Every pod is missing from a namespace that was mistyped, or from the wrong cluster.
	expect(t, "dead locks for a namespace that does not exist", deadLocks(cluster.Env, "--pods", "mistyped/deploy-*"), nil)
	cluster.Refuse(lab.Any, http.StatusForbidden, "")
	expect(t, "dead locks when the API denies the request", deadLocks(cluster.Env, pods...), nil)
	cluster.Close()
	expect(t, "dead locks when the API is unreachable", deadLocks(cluster.Env, pods...), nil)
}
