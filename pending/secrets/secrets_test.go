package secrets_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/secrets/passphrase"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"

	"stateguard/checkpoint"
	"stateguard/pending/plugin"
	"stateguard/pending/secrets"
)

func keeper(t *testing.T, kind, state string, env ...string) *secrets.Keeper {
	t.Helper()
	return secrets.New(t.Context(), checkpoint.SecretsProvider{Type: kind, State: state}, plugin.Env(env).Lookup, time.Minute)
}

func expectSameKey(t *testing.T, ours *secrets.Keeper, encrypter config.Encrypter, decrypter config.Decrypter) {
	t.Helper()
	theirs, err := encrypter.EncryptValue(t.Context(), `"from Pulumi"`)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := ours.Decrypt(theirs); got != `"from Pulumi"` {
		t.Errorf("Decrypt gives %q, %v", got, err)
	}
	ciphertext, err := ours.Encrypt(`"to Pulumi"`)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := decrypter.DecryptValue(t.Context(), ciphertext); got != `"to Pulumi"` {
		t.Errorf("Pulumi reads %q, %v", got, err)
	}
}

func TestPassphrase(t *testing.T) {
	_, manager, err := passphrase.NewPassphraseSecretsManager("right")
	if err != nil {
		t.Fatal(err)
	}
	state, file := string(manager.State()), filepath.Join(t.TempDir(), "passphrase")
	if err := os.WriteFile(file, []byte("right\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, env := range []string{"PULUMI_CONFIG_PASSPHRASE=right", "PULUMI_CONFIG_PASSPHRASE_FILE=" + file} {
		expectSameKey(t, keeper(t, "passphrase", state, env), manager.Encrypter(), manager.Decrypter())
	}
	for want, k := range map[string]*secrets.Keeper{
		"incorrect passphrase": keeper(t, "passphrase", state, "PULUMI_CONFIG_PASSPHRASE=", "PULUMI_CONFIG_PASSPHRASE_FILE="+file),
		"no passphrase":        keeper(t, "passphrase", state),
		"salt is damaged":      keeper(t, "passphrase", `{"salt": "v1"}`, "PULUMI_CONFIG_PASSPHRASE=right"),
		`"service" manager`:    keeper(t, "service", "{}"),
		"no secrets manager":   keeper(t, "", ""),
	} {
		if _, err := k.Encrypt("x"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCloudKey(t *testing.T) {
	key := []byte(strings.Repeat("k", config.SymmetricCrypterKeyBytes))
	vault := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/transit/decrypt/stack" {
			http.Error(w, `{"errors": ["permission denied"]}`, http.StatusForbidden)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]map[string][]byte{"data": {"plaintext": key}})
	}))
	defer vault.Close()
	t.Setenv("VAULT_SERVER_URL", vault.URL)
	t.Setenv("VAULT_SERVER_TOKEN", "token")
	state := func(name string) string {
		return fmt.Sprintf(`{"url": "hashivault://%s", "encryptedkey": %q}`, name, base64.StdEncoding.EncodeToString([]byte("wrapped")))
	}
	crypter := config.NewSymmetricCrypter(key)
	expectSameKey(t, keeper(t, "cloud", state("stack")), crypter, crypter)
	if _, err := keeper(t, "cloud", state("other")).Encrypt("x"); err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Errorf("got %v", err)
	}
}

func TestACloudKeyIsOpenedWithTheStacksProfile(t *testing.T) {
	key := []byte(strings.Repeat("k", config.SymmetricCrypterKeyBytes))
	kms := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if signer := r.Header.Get("Authorization"); !strings.Contains(signer, "=BILLING/") || !strings.Contains(signer, "/eu-west-1/") {
			http.Error(w, `{"__type": "AccessDeniedException"}`, http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string][]byte{"Plaintext": key})
	}))
	defer kms.Close()
	credentials := filepath.Join(t.TempDir(), "credentials")
	if err := os.WriteFile(credentials, []byte("[billing]\naws_access_key_id=BILLING\naws_secret_access_key=x\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"AWS_SHARED_CREDENTIALS_FILE": credentials, "AWS_CONFIG_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "SWEEP", "AWS_SECRET_ACCESS_KEY": "x", "AWS_PROFILE": "", "AWS_REGION": "us-east-1",
	} {
		t.Setenv(name, value)
	}
	state := func(query string) string {
		return fmt.Sprintf(`{"url": "awskms://alias/stack?endpoint=%s%s", "encryptedkey": %q}`,
			kms.URL, query, base64.StdEncoding.EncodeToString([]byte("wrapped")))
	}
	crypter := config.NewSymmetricCrypter(key)
	expectSameKey(t, keeper(t, "cloud", state(""), "AWS_PROFILE=billing", "AWS_REGION=eu-west-1"), crypter, crypter)
	expectSameKey(t, keeper(t, "cloud", state("&profile=billing&region=eu-west-1"), "AWS_PROFILE=other", "AWS_REGION=ap-south-1"), crypter, crypter)
	if _, err := keeper(t, "cloud", state("")).Encrypt("x"); err == nil || !strings.Contains(err.Error(), "AccessDenied") {
		t.Errorf("got %v", err)
	}
}
