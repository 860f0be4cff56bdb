package e2e

import (
	"crypto/md5"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stateguard/backends"
	"stateguard/e2e/lab"
)

// terraformProgram finishes one resource, and then waits in another for as long as the file "hold" exists.
const terraformProgram = `
resource "terraform_data" "quick" {}
resource "terraform_data" "slow" {
  depends_on = [terraform_data.quick]
  provisioner "local-exec" { command = "touch started; while [ -e hold ]; do sleep 0.1; done" }
}
`

const terraformKey = "app/terraform.tfstate"

// A terraformDir is an initialised working directory.
type terraformDir struct {
	*lab.Shell
	tool string
}

func newTerraformDir(t *testing.T, tool, backend string, envs ...lab.Env) terraformDir {
	t.Helper()
	dir := terraformDir{lab.NewShell(t, envs...), tool}
	dir.write("main.tf", "terraform {\n"+backend+"\n}\n"+terraformProgram)
	dir.Must(tool, "init", "-input=false")
	return dir
}

func (d terraformDir) write(name, content string) {
	d.T.Helper()
	lab.WriteFile(d.T, filepath.Join(d.Dir, name), content)
}

// startApply returns once the apply holds its lock and is in the middle of a create.
func (d terraformDir) startApply() *lab.Process {
	d.T.Helper()
	d.write("hold", "")
	_ = os.Remove(filepath.Join(d.Dir, "started"))
	apply := d.Start(d.tool, "apply", "-auto-approve", "-input=false", "-replace=terraform_data.slow")
	apply.Until("the slow create to begin", func() bool {
		_, err := os.Stat(filepath.Join(d.Dir, "started"))
		return err == nil
	})
	return apply
}

func (d terraformDir) plan() lab.Result { return d.Run(d.tool, "plan", "-input=false", "-no-color") }

func (d terraformDir) expectPlanRuns() {
	d.T.Helper()
	if result := d.plan(); result.Code != 0 {
		d.T.Errorf("plan fails:\n%s", result.Output())
	}
}

func s3BackendBlock(bucket lab.Bucket, locking string) string {
	return fmt.Sprintf(`backend "s3" {
  bucket = %q
  key = %q
  region = "us-east-1"
  endpoints = { s3 = "http://%[3]s", dynamodb = "http://%[3]s" }
  access_key = %q
  secret_key = %q
  use_path_style = true
  skip_credentials_validation = true
  skip_requesting_account_id = true
  skip_metadata_api_check = true
  %s
}`, bucket.Name, terraformKey, bucket.Address, lab.AccessKey, lab.SecretKey, locking)
}

func gcsBackendBlock(bucket lab.Bucket) string {
	return fmt.Sprintf(`backend "gcs" {
  bucket = %q
  prefix = "app"
  access_token = %q
  storage_custom_endpoint = "http://%s/storage/v1/"
}`, bucket.Name, lab.SecretKey, bucket.Address)
}

// motoWithLockTable returns a bucket and, in the same account, a lock table of the same name.
func motoWithLockTable(t *testing.T) (bucket lab.Bucket, setting string) {
	t.Helper()
	// moto sends an answer's headers and body apart, and a proxy together. In that gap Terraform's AWS client
	// can close its own connection; it then sends its lock again, and is locked out by itself.
	bucket, _ = lab.Moto(t).Proxied(t)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+bucket.Address, strings.NewReader(
		`{"TableName":"`+bucket.Name+`","BillingMode":"PAY_PER_REQUEST","KeySchema":[{"AttributeName":"LockID","KeyType":"HASH"}],
		"AttributeDefinitions":[{"AttributeName":"LockID","AttributeType":"S"}]}`))
	lab.Check(t, err)
	request.Header.Set("X-Amz-Target", "DynamoDB_20120810.CreateTable")
	request.Header.Set("Content-Type", "application/x-amz-json-1.0")
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+lab.AccessKey+"/20250101/us-east-1/dynamodb/aws4_request")
	response, err := http.DefaultClient.Do(request)
	lab.Check(t, err)
	lab.Check(t, response.Body.Close())
	expect(t, "the status of CreateTable", response.StatusCode, http.StatusOK)
	return bucket, fmt.Sprintf("dynamodb_table = %q\n", bucket.Name)
}

// A remoteBackend is a backend block, and the arguments that find the same locks with no directory.
type remoteBackend struct {
	bucket lab.Bucket
	block  string
	target []string
}

func remoteBackends() map[string]func(*testing.T) remoteBackend {
	withTable := func(more string) func(*testing.T) remoteBackend {
		return func(t *testing.T) remoteBackend {
			bucket, table := motoWithLockTable(t)
			return remoteBackend{bucket, s3BackendBlock(bucket, table+more), []string{bucket.URL, "--dynamodb-table", bucket.Name}}
		}
	}
	withFile := func(server func(testing.TB) lab.Bucket) func(*testing.T) remoteBackend {
		return func(t *testing.T) remoteBackend {
			bucket := server(t)
			return remoteBackend{bucket, s3BackendBlock(bucket, "use_lockfile = true"), []string{bucket.URL}}
		}
	}
	return map[string]func(*testing.T) remoteBackend{
		"lock file on MinIO": withFile(lab.MinIO),
		"lock file on moto":  withFile(lab.Moto),
		"DynamoDB":           withTable(""),
		"both at once":       withTable("use_lockfile = true"),
		"GCS": func(t *testing.T) remoteBackend {
			bucket := lab.GCS(t)
			return remoteBackend{bucket, gcsBackendBlock(bucket), []string{bucket.URL}}
		},
	}
}

func TestTerraformKilledApplyIsFreed(t *testing.T) {
	for _, tool := range []string{"terraform", "tofu"} {
		for name, open := range remoteBackends() {
			t.Run(tool+"/"+name, func(t *testing.T) {
				backend := open(t)
				dir := newTerraformDir(t, tool, backend.block)
				dir.startApply().Kill()
				refusal := dir.plan()

				// With no evidence the lock stays, and has the ID that Terraform itself shows.
				report := dir.Report(3, "repair", "--yes")
				expect(t, "locks without evidence", lockVerdicts(report.Stacks[0]), []string{"unproven keep"})
				expectMention(t, "the refusal of plan", refusal.Output(), report.Stacks[0].Locks[0].ID)
				swept := lab.NewShell(t, backend.bucket.Env).StackReport(0, "scan", backend.target...)
				expect(t, "the lock in a sweep", swept.Locks[0].ID, report.Stacks[0].Locks[0].ID)

				dir.write("broken.tf", "this is not HCL {")
				report = dir.Report(0, "repair", "--yes", "--exclusive")
				expect(t, "locks", lockVerdicts(report.Stacks[0]), []string{"dead remove"})
				expectMention(t, "the report", report.Stdout, "resources that no state knows")
				if strings.Contains(report.Output(), lab.SecretKey) {
					t.Error("the report shows a secret of the backend's settings")
				}
				dir.write("broken.tf", "")
				dir.expectPlanRuns()
				expect(t, "the status afterwards", dir.StackReport(0, "scan").Status, "clean")
			})
		}
	}
}

func TestTerraformLocalLockFollowsTheKernel(t *testing.T) {
	for _, tool := range []string{"terraform", "tofu"} {
		t.Run(tool, func(t *testing.T) {
			dir := newTerraformDir(t, tool, "")
			dir.Must(tool, "workspace", "new", "staging")
			apply := dir.startApply()
			running := dir.StackReport(3, "repair", "--yes", "--exclusive")
			expect(t, "the lock of a running apply", lockVerdicts(running), []string{"live keep"})
			expectMention(t, "the reason", running.Locks[0].Reason, fmt.Sprint("process ", apply.PID()))

			apply.Kill()
			repaired := dir.StackReport(0, "repair", "--yes")
			expect(t, "the stack", repaired.Name, filepath.Base(dir.Dir)+"/staging")
			expect(t, "the lock of a killed apply", lockVerdicts(repaired), []string{"dead remove"})
			expect(t, "the status afterwards", dir.StackReport(0, "scan").Status, "clean")
			dir.expectPlanRuns()
		})
	}
}

func TestTerraformWorkspaceIsFreedByItsAddressAlone(t *testing.T) {
	backend := remoteBackends()["lock file on MinIO"](t)
	dir := newTerraformDir(t, "tofu", backend.block)
	for _, workspace := range []string{"dev2", "dev"} {
		dir.Must("tofu", "workspace", "new", workspace)
		dir.startApply().Kill()
	}
	expect(t, "a workspace that is not selected", lockVerdicts(dir.StackReport(3, "scan", "--stack", "dev2")), []string{"unproven keep"})

	// A Pulumi backend shares the bucket.
	lab.NewProject(t, backend.bucket)
	elsewhere := lab.NewShell(t, backend.bucket.Env)
	address := strings.Replace(backend.bucket.URL, "?", "/env:/dev/"+terraformKey+"?", 1)
	expect(t, "the status", elsewhere.StackReport(0, "repair", address, "--yes", "--exclusive").Status, "repaired")
	dir.expectPlanRuns()

	statuses := map[string]string{}
	for _, stack := range elsewhere.Report(0, "scan", backend.bucket.URL).Stacks {
		statuses[stack.Tool+" "+stack.Name] = stack.Status
	}
	expect(t, "the sweep", statuses, map[string]string{
		"pulumi shop/dev": "clean", "terraform env:/dev/" + terraformKey: "clean", "terraform env:/dev2/" + terraformKey: "busy",
	})
}

// The removal is held in flight, while the lock is released and a new apply takes it.
func TestTerraformLockTakenAgainSurvives(t *testing.T) {
	for name, removal := range map[string]lab.Match{"lock file": lab.Path(http.MethodDelete, ".tflock"), "DynamoDB": lab.Action("DeleteItem")} {
		t.Run(name, func(t *testing.T) {
			direct, locking := motoWithLockTable(t)
			bucket, proxy := direct.Proxied(t)
			if name == "lock file" {
				locking = "use_lockfile = true"
			}
			dir := newTerraformDir(t, "terraform", s3BackendBlock(bucket, locking))
			dir.startApply().Kill()
			dead := dir.StackReport(3, "scan").Locks[0].ID

			hold := proxy.HoldBefore(removal)
			unlock := dir.Start("stateguard", "unlock", "--lock", dead)
			unlock.AwaitHolds(hold)
			dir.Must("terraform", "force-unlock", "-force", dead)
			dir.startApply()
			hold.Release()
			result := unlock.Wait()
			expect(t, "the exit code", result.Code, 1)
			expectMention(t, "the error", result.Output(), "changed by another writer")
			expectMention(t, "the refusal of plan", dir.plan().Output(), "Error acquiring the state lock")
		})
	}
}

func TestTerraformDigestIsMendedOnRequest(t *testing.T) {
	backend := remoteBackends()["both at once"](t)
	dir := newTerraformDir(t, "terraform", backend.block)
	dir.Must("terraform", "apply", "-auto-approve")
	dir.startApply().Kill()

	store := openStore(t, backend.bucket)
	before, object, err := backends.Read(t.Context(), store, terraformKey, 1<<20)
	lab.Check(t, err)
	edited := []byte(string(before) + "\n")
	_, err = store.Replace(t.Context(), object, edited)
	lab.Check(t, err)

	shown := dir.StackReport(2, "repair", "--exclusive")
	expect(t, "the damage", shown.Damage[0].Kind, "digest")
	for _, content := range [][]byte{before, edited} {
		expectMention(t, "the reason", shown.Damage[0].Reason, fmt.Sprintf("%x", md5.Sum(content)))
	}
	expectMention(t, "the next steps", strings.Join(shown.Next, "\n"), "--mend-digest")

	mended := dir.StackReport(0, "repair", "--yes", "--exclusive", "--mend-digest")
	expect(t, "locks", lockVerdicts(mended), []string{"dead remove"})
	dir.expectPlanRuns()

	// With the state gone, the digest alone blocks Terraform, and --yes alone leaves it.
	lab.Check(t, store.Delete(t.Context(), backends.Object{Key: terraformKey}))
	sweep := lab.NewShell(t, backend.bucket.Env)
	expect(t, "the damage", sweep.StackReport(2, "repair", append(backend.target, "--yes")...).Damage[0].Kind, "digest")
	sweep.StackReport(0, "repair", append(backend.target, "--yes", "--mend-digest")...)
	dir.expectPlanRuns()
}

func TestTerraformErroredStateIsCompared(t *testing.T) {
	bucket, proxy := lab.MinIO(t).Proxied(t)
	dir := newTerraformDir(t, "terraform", s3BackendBlock(bucket, "use_lockfile = true"))
	dir.Must("terraform", "apply", "-auto-approve", "-target=terraform_data.quick")
	stop := proxy.Refuse(func(r lab.Request) bool {
		return lab.Path(http.MethodPut, terraformKey)(r) && !strings.Contains(r.URI, ".tflock")
	}, http.StatusForbidden, "")
	expectMention(t, "the apply", dir.Run("terraform", "apply", "-auto-approve", "-no-color").Output(), "errored.tfstate")
	stop()

	found := dir.StackReport(2, "repair", "--yes")
	expect(t, "the damage", found.Damage[0].Kind, "errored-state")
	expectMention(t, "the reason", found.Damage[0].Reason, "it alone records terraform_data.slow")
	expectMention(t, "the plan, since nothing is pushed unasked", dir.plan().Output(), "1 to add")

	dir.Must("/bin/sh", "-c", found.Next[0])
	expectMention(t, "the plan after the suggested push", dir.plan().Output(), "No changes")
}
