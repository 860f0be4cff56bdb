package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"

	"stateguard/e2e/lab"
)

const (
	firstLease  = "11111111-aaaa-4aaa-8aaa-111111111111"
	secondLease = "22222222-bbbb-4bbb-8bbb-222222222222"
)

// An azureState is a state blob on Azurite. Terraform cannot be pointed at that server, so this makes its calls.
type azureState struct {
	t    *testing.T
	blob *blockblob.Client
}

func newAzureState(t *testing.T, bucket lab.Bucket, key string) azureState {
	t.Helper()
	lab.Loopback(t).With(bucket.Env...).Apply(t)
	var client *container.Client
	openPortable(t, bucket).As(&client)
	state := azureState{t, client.NewBlockBlobClient(key)}
	_, err := state.blob.Upload(t.Context(), streaming.NopCloser(strings.NewReader("")), nil)
	lab.Check(t, err)
	return state
}

func (s azureState) lease(id string) *lease.BlobClient {
	client, err := lease.NewBlobClient(s.blob, &lease.BlobClientOptions{LeaseID: &id})
	lab.Check(s.t, err)
	return client
}

func (s azureState) acquire(id string) {
	_, err := s.lease(id).AcquireLease(s.t.Context(), -1, nil)
	lab.Check(s.t, err)
}

func (s azureState) release(id string) {
	_, err := s.lease(id).ReleaseLease(s.t.Context(), nil)
	lab.Check(s.t, err)
}

func (s azureState) lock(id string) {
	s.acquire(id)
	info := fmt.Sprintf(`{"ID":%q,"Operation":"OperationTypeApply","Who":"ci@build-7","Created":%q}`, id, time.Now().UTC().Format(time.RFC3339))
	_, err := s.blob.SetMetadata(s.t.Context(),
		map[string]*string{"terraformlockid": new(base64.StdEncoding.EncodeToString([]byte(info))), "team": new("platform")},
		&blob.SetMetadataOptions{AccessConditions: &blob.AccessConditions{LeaseAccessConditions: &blob.LeaseAccessConditions{LeaseID: &id}}})
	lab.Check(s.t, err)
}

func (s azureState) properties() blob.GetPropertiesResponse {
	properties, err := s.blob.GetProperties(s.t.Context(), nil)
	lab.Check(s.t, err)
	return properties
}

func (s azureState) leased() bool { return *s.properties().LeaseStatus == lease.StatusTypeLocked }

func TestTerraformAzureLeaseIsReleased(t *testing.T) {
	bucket := lab.Azurite(t)
	state, other := newAzureState(t, bucket, "prod.tfstateenv:eu"), newAzureState(t, bucket, "a key of its own.bin")
	state.lock(firstLease)
	other.lock(secondLease)
	newAzureState(t, bucket, "disk.vhd").acquire(secondLease)

	dir := lab.NewShell(t).With("ARM_ACCESS_KEY="+bucket.Env.Get("AZURE_STORAGE_KEY"), "TF_WORKSPACE=eu",
		"AZURE_STORAGE_DOMAIN="+bucket.Address, "AZURE_STORAGE_PROTOCOL=http", "AZURE_STORAGE_IS_LOCAL_EMULATOR=true")
	lab.WriteFile(t, filepath.Join(dir.Dir, ".terraform", "terraform.tfstate"), fmt.Sprintf(
		`{"version":3,"backend":{"type":"azurerm","config":{"storage_account_name":%q,"container_name":%q,"key":"prod.tfstate"}}}`,
		lab.AzureAccount, bucket.Name))
	repaired := dir.StackReport(0, "repair", "--yes", "--exclusive")
	expect(t, "the lock", repaired.Locks[0].ID+" "+repaired.Locks[0].Holder, firstLease+" ci@build-7")
	expect(t, "the metadata", state.properties().Metadata, map[string]*string{"Team": new("platform")})
	state.lock(secondLease)
	state.release(secondLease)

	statuses := map[string]string{}
	for _, stack := range lab.NewShell(t, bucket.Env).Report(0, "scan", bucket.URL).Stacks {
		statuses[stack.Name] = stack.Status
	}
	expect(t, "the sweep", statuses, map[string]string{"prod.tfstateenv:eu": "clean", "a key of its own.bin": "busy"})
}

func TestTerraformAzureLeaseWithNoHolderNeedsTheOperator(t *testing.T) {
	for name, before := range map[string]func(azureState){
		"no metadata":                  func(azureState) {},
		"metadata of an earlier lease": func(s azureState) { s.lock(secondLease); s.release(secondLease) },
	} {
		t.Run(name, func(t *testing.T) {
			bucket := lab.Azurite(t)
			state := newAzureState(t, bucket, "prod.tfstate")
			before(state)
			state.acquire(firstLease)

			shell := lab.NewShell(t, bucket.Env)
			kept := shell.StackReport(2, "repair", bucket.URL, "--yes", "--stale-after", "1ms")
			expect(t, "the lock", kept.Locks[0].Holder+" "+lockVerdicts(kept)[0], "unknown unproven keep")
			expect(t, "leased", state.leased(), true)
			shell.StackReport(0, "unlock", bucket.URL, "--stack", "prod.tfstate", "--lock", kept.Locks[0].ID)
			state.lock(secondLease)
		})
	}
}

func TestTerraformAzureLeaseTakenAgainSurvives(t *testing.T) {
	for name, test := range map[string]struct{ first, second func(azureState, string) }{
		"by a holder":                        {azureState.lock, azureState.lock},
		"by one that has not described it":   {azureState.lock, azureState.acquire},
		"after a lease that had no metadata": {azureState.acquire, azureState.lock},
	} {
		t.Run(name, func(t *testing.T) {
			direct := lab.Azurite(t)
			state := newAzureState(t, direct, "prod.tfstate")
			test.first(state, firstLease)
			bucket, proxy := direct.Proxied(t)
			shell := lab.NewShell(t, bucket.Env)
			dead := shell.StackReport(2, "repair", bucket.URL, "--stack", "prod.tfstate", "--exclusive").Locks[0].ID

			hold := proxy.HoldBefore(lab.Path(http.MethodPut, "comp=lease"))
			unlock := shell.Start("stateguard", "unlock", bucket.URL, "--stack", "prod.tfstate", "--lock", dead)
			unlock.AwaitHolds(hold)
			state.release(firstLease)
			test.second(state, secondLease)
			hold.Release()
			expect(t, "the exit code", unlock.Wait().Code, 1)
			expect(t, "leased", state.leased(), true)
		})
	}
}
