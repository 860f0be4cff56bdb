package lab

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

// AzureAccount is the storage account that Azurite serves.
const AzureAccount = "devstoreaccount1"

// A Bucket is a fresh, empty place for state.
type Bucket struct {
	// Name is the bucket or container, or the path of a folder.
	Name string
	// URL is the backend URL, as Pulumi spells it.
	URL string
	// Env holds the credentials and settings that the URL needs.
	Env Env
	// Address is the server's host:port.
	Address string
}

// Proxied returns the same bucket behind a new proxy.
func (b Bucket) Proxied(t testing.TB) (Bucket, *Proxy) {
	t.Helper()
	proxy := NewProxy(t, "http://"+b.Address)
	if strings.HasPrefix(b.URL, "gs:") {
		// fake-gcs-server routes downloads by host. The other servers check signatures that cover it.
		proxy.rewrite = func(r *http.Request) { r.Host = b.Address }
	}
	proxied := Bucket{Name: b.Name, URL: strings.ReplaceAll(b.URL, b.Address, proxy.Address), Address: proxy.Address}
	for _, pair := range b.Env {
		proxied.Env = append(proxied.Env, strings.ReplaceAll(pair, b.Address, proxy.Address))
	}
	return proxied, proxy
}

// Folder returns a file backend.
func Folder(t testing.TB) Bucket {
	t.Helper()
	dir := t.TempDir()
	return Bucket{Name: dir, URL: "file://" + dir}
}

var minioServer, motoServer, gcsServer, azuriteServer shared[string]

// MinIO returns a new bucket on MinIO.
func MinIO(t testing.TB) Bucket {
	t.Helper()
	return newS3Bucket(t, minioServer.get(t, func() string {
		dir := sharedDir(t, "minio")
		address, _ := FreeAddress(t)
		env := Env{"MINIO_ROOT_USER=" + AccessKey, "MINIO_ROOT_PASSWORD=" + SecretKey, "MINIO_BROWSER=off"}
		server := serve(t, dir, address, env, "minio", "server", "--quiet", "--address", address, filepath.Join(dir, "data"))
		server.Until("MinIO to be ready", func() bool {
			status, _, _ := send(http.DefaultClient, signedRequest(t, "s3", http.MethodGet, "http://"+address+"/", nil, ""))
			return status == http.StatusOK
		})
		return address
	}))
}

// MotoAddress returns the host:port of moto, which emulates every AWS service.
func MotoAddress(t testing.TB) string {
	t.Helper()
	return motoServer.get(t, func() string {
		address, port := FreeAddress(t)
		// Without its stock machine images, an account's first EC2 call is seconds quicker.
		serve(t, sharedDir(t, "moto"), address, Env{"MOTO_EC2_LOAD_DEFAULT_AMIS=false"}, "moto_server", "-H", "127.0.0.1", "-p", port)
		return address
	})
}

// Moto returns a new S3 bucket on moto.
func Moto(t testing.TB) Bucket {
	t.Helper()
	return newS3Bucket(t, MotoAddress(t))
}

func newS3Bucket(t testing.TB, address string) Bucket {
	t.Helper()
	name := unique("state")
	mustSend(t, http.DefaultClient, signedRequest(t, "s3", http.MethodPut, "http://"+address+"/"+name, nil, ""))
	url := fmt.Sprintf("s3://%s?endpoint=http://%s&use_path_style=true&region=%s", name, address, region)
	return Bucket{Name: name, URL: url, Env: awsEnv(), Address: address}
}

// GCS returns a new bucket on fake-gcs-server.
func GCS(t testing.TB) Bucket {
	t.Helper()
	address := gcsServer.get(t, func() string {
		address, port := FreeAddress(t)
		serve(t, sharedDir(t, "gcs"), address, nil, "fake-gcs-server", "-scheme", "http", "-host", "127.0.0.1", "-port", port,
			"-public-host", address, "-external-url", "http://"+address, "-backend", "memory", "-log-level", "error")
		return address
	})
	name := unique("state")
	mustSend(t, http.DefaultClient,
		newRequest(t, http.MethodPost, "http://"+address+"/storage/v1/b?project=lab", "application/json", `{"name":"`+name+`"}`))
	return Bucket{Name: name, URL: "gs://" + name, Env: Env{"STORAGE_EMULATOR_HOST=" + address}, Address: address}
}

// Azurite returns a new container on Azurite.
func Azurite(t testing.TB) Bucket {
	t.Helper()
	key := base64.StdEncoding.EncodeToString([]byte(SecretKey))
	address := azuriteServer.get(t, func() string {
		address, port := FreeAddress(t)
		serve(t, sharedDir(t, "azurite"), address, Env{"AZURITE_ACCOUNTS=" + AzureAccount + ":" + key}, "azurite-blob",
			"--blobHost", "127.0.0.1", "--blobPort", port, "--inMemoryPersistence", "--silent", "--skipApiVersionCheck", "--disableTelemetry")
		return address
	})
	name := unique("state")
	credential, err := container.NewSharedKeyCredential(AzureAccount, key)
	Check(t, err)
	client, err := container.NewClientWithSharedKeyCredential("http://"+address+"/"+AzureAccount+"/"+name, credential, nil)
	Check(t, err)
	_, err = client.Create(t.Context(), nil)
	Check(t, err)
	return Bucket{
		Name: name, URL: fmt.Sprintf("azblob://%s?protocol=http&localemu=true&domain=%s", name, address),
		Env: Env{"AZURE_STORAGE_ACCOUNT=" + AzureAccount, "AZURE_STORAGE_KEY=" + key}, Address: address,
	}
}
