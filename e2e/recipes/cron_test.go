package recipes

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"stateguard/e2e/lab"
)

const manifest = "deploy/kubernetes/cronjob.yaml"

func TestTheCronJobIsAcceptedAndItsShardsCoverAFleet(t *testing.T) {
	t.Parallel()
	cluster, bucket := lab.NewCluster(t), lab.MinIO(t)
	sh := lab.NewShell(t, cluster.Env, bucket.Env)
	sh.Must("kubectl", "apply", "--validate=strict", "--warnings-as-errors", "-f", repoFile(manifest))
	sh.Must("kubectl", "create", "job", "now", "--from=cronjob/stateguard")
	field := func(object, path string) string {
		return sh.Must("kubectl", "get", object, "-o", "jsonpath={"+path+"}")
	}
	var args []string
	lab.Check(t, yaml.Unmarshal([]byte(field("job/now", ".spec.template.spec.containers[0].args")), &args))
	var shards int
	_, err := fmt.Sscan(field("job/now", ".spec.completions"), &shards)
	lab.Check(t, err)

	// No kubelet runs here, so the test stands in for each pod.
	planted := lab.Fleet{Stacks: 200, Resources: 2}.Upload(t, bucket)
	config := strings.Replace(field("configmap/stateguard", `.data.stateguard\.yaml`), "s3://state", `"`+bucket.URL+`"`, 1)
	lab.WriteFile(t, filepath.Join(sh.Dir, "stateguard.yaml"), config)
	var repaired []string
	seen := 0
	for index := range shards {
		pod := strings.NewReplacer("$(JOB_COMPLETION_INDEX)", fmt.Sprint(index), "/etc/stateguard/", "").Replace(strings.Join(args[1:], " "))
		for _, stack := range sh.Report(0, args[0], strings.Fields(pod)...).Stacks {
			if seen++; stack.Status == "repaired" {
				repaired = append(repaired, stack.Name)
			}
		}
	}
	if diff := cmp.Diff(planted, slices.Sorted(slices.Values(repaired))); diff != "" || seen != 200 {
		t.Errorf("the shards saw %d stacks, and repaired (-want +got):\n%s", seen, diff)
	}
}

func TestPrometheusReadsTheMetricsAndRaisesTheAlert(t *testing.T) {
	t.Parallel()
	sh, backend := lab.NewShell(t), t.TempDir()
	lab.Fleet{Stacks: 3, Resources: 2}.Write(t, backend)
	sh.Stateguard(2, "scan", backend, "--metrics", "metrics", "--shard", "0/1")
	files := httptest.NewServer(http.FileServer(http.Dir(sh.Dir)))
	defer files.Close()
	lab.WriteFile(t, filepath.Join(sh.Dir, "prometheus.yml"), fmt.Sprintf(
		"global: {scrape_interval: 1s, evaluation_interval: 1s}\nrule_files: [%q]\nscrape_configs: [{job_name: sweep, static_configs: [{targets: [%q]}]}]\n",
		repoFile("deploy/prometheus/alerts.yml"), files.Listener.Addr()))

	address, _ := lab.FreeAddress(t)
	server := sh.Start("prometheus", "--web.listen-address="+address)
	server.Until("the alert", func() bool {
		alerts, err := get(t, "http://"+address+"/api/v1/alerts")
		return err == nil && strings.Contains(alerts, "service0/dev has the status attention")
	})
}

func get(t *testing.T, url string) (string, error) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, http.NoBody)
	if err != nil {
		return "", err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(reply.Body)
	return string(body), errors.Join(err, reply.Body.Close())
}
