package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
)

const kubeToken = "lab-token"

const kubeconfig = `apiVersion: v1
kind: Config
current-context: lab
clusters: [{name: lab, cluster: {server: %q, certificate-authority-data: %s}}]
users: [{name: lab, user: {token: %s}}]
contexts: [{name: lab, context: {cluster: lab, user: lab, namespace: %s}}]
`

// Cluster is a fresh namespace on a real Kubernetes API server, behind its own proxy.
// No controller runs, so nothing becomes ready unless a test writes its status.
type Cluster struct {
	*Proxy
	Namespace string
	// Env names a kubeconfig whose current context is this namespace.
	Env Env

	api apiServer
}

type apiServer struct {
	url    string
	client *http.Client
}

var kubeServer shared[apiServer]

// NewCluster returns a new, empty namespace.
func NewCluster(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{Namespace: unique("team"), api: kubeServer.get(t, func() apiServer { return startAPIServer(t) })}
	c.Proxy = newProxy(t, c.api.url, c.api.client.Transport, (*httptest.Server).StartTLS)
	c.Call(http.MethodPost, "/api/v1/namespaces", `{"metadata":{"name":"`+c.Namespace+`"}}`)

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.server.Certificate().Raw})
	path := filepath.Join(t.TempDir(), "kubeconfig")
	WriteFile(t, path, fmt.Sprintf(kubeconfig, c.URL, base64.StdEncoding.EncodeToString(authority), kubeToken, c.Namespace))
	c.Env = Env{"KUBECONFIG=" + path}
	return c
}

// Call sends JSON straight to the API server, past the proxy. A PATCH is a merge patch.
func (c *Cluster) Call(method, path, body string) string {
	c.t.Helper()
	return mustSend(c.t, c.api.client, c.api.request(c.t, method, path, body))
}

func (a apiServer) request(t testing.TB, method, path, body string) *http.Request {
	t.Helper()
	contentType := "application/json"
	if method == http.MethodPatch {
		contentType = "application/merge-patch+json"
	}
	request := newRequest(t, method, a.url+path, contentType, body)
	request.Header.Set("Authorization", "Bearer "+kubeToken)
	return request
}

func startAPIServer(t testing.TB) apiServer {
	t.Helper()
	dir := sharedDir(t, "kubernetes")
	etcd, _ := FreeAddress(t)
	peer, _ := FreeAddress(t)
	serve(t, dir, etcd, nil, "etcd", "--data-dir", "etcd", "--listen-client-urls", "http://"+etcd,
		"--advertise-client-urls", "http://"+etcd, "--listen-peer-urls", "http://"+peer,
		"--initial-advertise-peer-urls", "http://"+peer, "--initial-cluster", "default=http://"+peer)

	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Check(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	Check(t, err)
	WriteFile(t, filepath.Join(dir, "sa.key"), string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})))
	WriteFile(t, filepath.Join(dir, "tokens.csv"), kubeToken+",lab,lab,system:masters\n")

	address, port := FreeAddress(t)
	server := serve(t, dir, address, nil, "kube-apiserver", "--etcd-servers=http://"+etcd, "--cert-dir=certs",
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port, "--endpoint-reconciler-type=none",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--service-cluster-ip-range=10.0.0.0/24",
		"--service-account-issuer=https://127.0.0.1", "--service-account-key-file=sa.key", "--service-account-signing-key-file=sa.key",
		// These wait for controllers that do not run here.
		"--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection", "--enable-garbage-collector=false")

	api := apiServer{url: "https://" + address}
	server.Until("the API server to be ready", func() bool {
		roots := x509.NewCertPool()
		certificates, _ := filepath.Glob(filepath.Join(dir, "certs", "*.crt"))
		for _, path := range certificates {
			roots.AppendCertsFromPEM([]byte(ReadFile(t, path)))
		}
		api.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}}
		status, _, _ := send(api.client, api.request(t, http.MethodGet, "/readyz", ""))
		return status == http.StatusOK
	})
	return api
}
