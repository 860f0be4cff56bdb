package lab

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Passphrase protects the secrets of every stack in the lab.
const Passphrase = "lab-passphrase"

// The AWS credentials that both MinIO and moto accept.
const (
	AccessKey = "labaccesskey"
	SecretKey = "labsecretkey"
)

// Env is a list of NAME=value pairs. A later pair overrides an earlier one.
type Env []string

// With returns a copy with more pairs.
func (e Env) With(pairs ...string) Env { return slices.Concat(e, pairs) }

// Without returns a copy that lacks the named variables.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(names, name)
	})
}

// Get returns the value of a variable.
func (e Env) Get(name string) string {
	for _, pair := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// Apply sets the variables in the test's own process, which rules out t.Parallel.
func (e Env) Apply(t testing.TB) {
	t.Helper()
	for _, pair := range e {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

var deadEnd shared[*httptest.Server]

// Loopback returns the variables that keep a tool's requests on this machine.
// Whatever still tries to leave is sent to a local server that refuses it.
func Loopback(t testing.TB) Env {
	t.Helper()
	refuser := deadEnd.get(t, func() *httptest.Server {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "tests stay on loopback: refused "+r.Host, http.StatusForbidden)
		}))
		atExit(server.Close)
		return server
	})
	return Env{
		"HTTP_PROXY=" + refuser.URL,
		"HTTPS_PROXY=" + refuser.URL,
		"NO_PROXY=127.0.0.1,localhost",
		"GCE_METADATA_HOST=" + refuser.Listener.Addr().String(),
		"AWS_EC2_METADATA_DISABLED=true",
		"AZURE_TOKEN_CREDENTIALS=EnvironmentCredential",
		"PULUMI_SKIP_UPDATE_CHECK=true",
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
		"PULUMI_DISABLE_REGISTRY_RESOLVE=true",
		"CHECKPOINT_DISABLE=1",
		"DISABLE_VERSION_CHECK=true",
		"MINIO_UPDATE=off",
	}
}

// childEnv inherits nothing but PATH, so the developer's credentials and settings never reach a tool.
func childEnv(t testing.TB, home string) Env {
	t.Helper()
	return Loopback(t).With(
		"PATH="+toolDir(t)+string(os.PathListSeparator)+os.Getenv("PATH"),
		"HOME="+home,
		"USER=lab",
		"PULUMI_HOME="+filepath.Join(home, ".pulumi"),
		"PULUMI_CONFIG_PASSPHRASE="+Passphrase,
	)
}

func awsEnv() Env {
	return Env{"AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey, "AWS_REGION=" + region}
}
