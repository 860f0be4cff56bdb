package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"stateguard/backends"
	"stateguard/e2e/lab"
)

const (
	sstStateKey = "app/" + lab.ProjectName + "/" + lab.StackName + ".json"
	sstLockKey  = "lock/" + lab.ProjectName + "/" + lab.StackName + ".json"
)

// SST runs Pulumi on a folder, and copies the checkpoint between that and its bucket. This test does the same.
func TestSSTStageWithRepeatedPendingCreatesIsRepaired(t *testing.T) {
	cloud := lab.NewAWS(t)
	project := lab.NewProject(t, lab.Folder(t), cloud.Env)
	project.AddAWS()
	project.Program(resources(role("anchor", "", ""), topic("alerts", "", afterAnchor),
		role("worker", `description: {"fn::secret": classified}`, afterAnchor)))
	began := time.Now()
	// The first run never reaches the cloud with the role, and the second does.
	project.Crash(cloud.HoldBefore(lab.Action("CreateRole", "worker")), cloud.HoldBefore(lab.Action("CreateTopic")))
	project.Pulumi("cancel", "--yes")
	project.Program(resources(role("anchor", "", ""), role("worker", `description: {"fn::secret": classified}`, afterAnchor)))
	project.Crash(cloud.HoldAfter(lab.Action("CreateRole", "worker")))
	project.Pulumi("cancel", "--yes")

	home := lab.Bucket{Name: "sst-state-" + cloud.Account, Env: cloud.Env}
	home.URL = "s3://" + home.Name + "?use_path_style=true"
	store := openStore(t, home)
	_, err := s3ClientFor(t, home).CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &home.Name})
	lab.Check(t, err)
	cloud.JSON("ssm", "AmazonSSM.PutParameter", `{"Name":"/sst/passphrase/shop/dev","Type":"SecureString","Value":"`+lab.Passphrase+`"}`)
	for key, content := range map[string]string{
		sstStateKey: lab.ReadFile(t, project.CheckpointPath()),
		sstLockKey: fmt.Sprintf(`{"created":%q,"updateID":"fe5c0ffee000aaaaaaaaaaaa","runID":"","command":"deploy","ignore":true}`,
			began.Format(time.RFC3339Nano)),
		"update/shop/dev/fe5c0ffee000aaaaaaaaaaaa.json":   "{}",
		"eventlog/shop/dev/fe5c0fffffffaaaaaaaaaaaa.json": "{}",
	} {
		_, err := store.Create(t.Context(), key, storedGzip(t, content), "")
		lab.Check(t, err)
	}

	shell := lab.NewShell(t, cloud.Env)
	shell.Env = shell.Env.Without("PULUMI_CONFIG_PASSPHRASE")
	lab.WriteFile(t, filepath.Join(shell.Dir, "sst.config.ts"), `export default $config({ app: () => ({ name: "shop", home: "aws" }) });`)
	expectMention(t, "the error with no TARGET", shell.Stateguard(1, "scan").Output(), "/sst/bootstrap")
	history := lab.Path(http.MethodGet, "prefix=eventlog")
	listed := cloud.Count(history)
	expect(t, "the status without evidence", shell.StackReport(0, "scan", home.URL).Status, "busy")
	expect(t, "listings of history", cloud.Count(history), listed)
	repaired := repairNow(shell, 0, home.URL, "--stack", "shop/dev", "--exclusive")
	expect(t, "the tool", repaired.Tool, "sst")
	expect(t, "locks", lockVerdicts(repaired), []string{"dead remove"})
	worker := strings.Split(repaired.Verdicts()["worker"], ", ")
	slices.Sort(worker)
	expect(t, "the entries of the role", worker, []string{"creating absent drop", "creating found adopt"})
	expect(t, "the entry that the program no longer has", repaired.Verdicts()["alerts"], "creating absent drop")

	locks, err := store.List(t.Context(), "lock/")
	lab.Check(t, err)
	expect(t, "locks left", len(locks), 0)
	packed, _, err := backends.Read(t.Context(), store, sstStateKey, 1<<20)
	lab.Check(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	lab.Check(t, err)
	state, err := io.ReadAll(reader)
	lab.Check(t, err)
	if bytes.Contains(state, []byte("classified")) {
		t.Error("the adopted secret is stored as plain text")
	}
	lab.WriteFile(t, project.CheckpointPath(), string(state))
	expect(t, "the next deployment", project.Up(), nil)
	expect(t, "roles", len(roleNames(cloud)), 2)
}
