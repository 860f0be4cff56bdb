package e2e

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/blob/s3blob"
	"gocloud.dev/gcp"

	"stateguard/backends"
	"stateguard/backends/storetest"
	"stateguard/e2e/lab"
)

type storeServer struct {
	name    string
	bucket  func(testing.TB) lab.Bucket
	options storetest.Options
	network storetest.Network
}

func storeServers() []storeServer {
	onS3 := [4]string{"s3:ListBucket", "s3:GetObject", "s3:PutObject", "s3:DeleteObject"}
	onGCS := [4]string{"objects.list", "objects.get", "objects.create", "objects.delete"}
	onAzure := [4]string{"blobs/read", "blobs/read", "blobs/write", "blobs/delete"}
	return []storeServer{
		{"MinIO", lab.MinIO, storetest.Options{Racers: 8, ManyKeys: 1010}, storetest.Network{Permissions: onS3}},
		// moto checks a condition and writes in two steps with no lock, so writers that overlap can both win.
		{"moto", lab.Moto, storetest.Options{Racers: 1, ManyKeys: 20}, storetest.Network{Permissions: onS3, EnforcesDeletes: true}},
		{"GCS", lab.GCS, storetest.Options{Racers: 8, ManyKeys: 1010}, storetest.Network{Permissions: onGCS}},
		{"Azurite", lab.Azurite, storetest.Options{Racers: 8, ManyKeys: 5010}, storetest.Network{Permissions: onAzure, EnforcesDeletes: true}},
	}
}

// openStore opens a bucket in the test's own process.
func openStore(t *testing.T, bucket lab.Bucket) backends.Store {
	t.Helper()
	lab.Loopback(t).With(bucket.Env...).Apply(t)
	store, err := backends.Open(t.Context(), bucket.URL)
	lab.Check(t, err)
	t.Cleanup(func() { lab.Check(t, store.Close()) })
	return store
}

func s3ClientFor(t *testing.T, bucket lab.Bucket) (client *s3.Client) {
	t.Helper()
	openPortable(t, bucket).As(&client)
	return client
}

func TestStoresConform(t *testing.T) {
	for _, server := range storeServers() {
		t.Run(server.name, func(t *testing.T) {
			storetest.Run(t, openStore(t, server.bucket(t)), server.options)
		})
	}
}

func TestStoresSurviveFaults(t *testing.T) {
	for _, server := range storeServers() {
		t.Run(server.name, func(t *testing.T) {
			bucket, proxy := server.bucket(t).Proxied(t)
			server.network.Intercept = func(intercept storetest.Interceptor) func() {
				return proxy.Intercept(func(w http.ResponseWriter, r lab.Request, forward func(http.ResponseWriter)) bool {
					return intercept(w, r.Method, r.URI, forward)
				})
			}
			storetest.RunFaults(t, openStore(t, bucket), server.network)

			missing := bucket
			missing.URL = strings.Replace(bucket.URL, bucket.Name, "no-such-bucket", 1)
			storetest.RunUnreachable(t, openStore(t, missing), "no-such-bucket does not exist")
			proxy.Close()
			storetest.RunUnreachable(t, openStore(t, bucket), "no answer from "+proxy.Address)
		})
	}
}

func TestStoresNameWrongCredentials(t *testing.T) {
	for _, bucket := range []lab.Bucket{lab.MinIO(t), lab.Azurite(t)} {
		bucket.Env = bucket.Env.With("AWS_SECRET_ACCESS_KEY=wrong", "AZURE_STORAGE_KEY=d3Jvbmc=")
		storetest.RunUnreachable(t, openStore(t, bucket), "permission denied")
	}
}

func TestStoresReadLegacyS3URLs(t *testing.T) {
	bucket := lab.MinIO(t)
	_, err := openStore(t, bucket).Create(t.Context(), "org/team/key", []byte("content"), "")
	lab.Check(t, err)
	bucket.URL = "s3://" + bucket.Name + "/team?prefix=org/&endpoint=" + bucket.Address + "&disableSSL=true&s3ForcePathStyle=true&awssdk=v2"
	data, _, err := backends.Read(t.Context(), openStore(t, bucket), "key", 100)
	lab.Check(t, err)
	expect(t, "the content", string(data), "content")
}

func TestStoresKeepAttributes(t *testing.T) {
	for _, server := range storeServers() {
		t.Run(server.name, func(t *testing.T) {
			bucket := server.bucket(t)
			store := openStore(t, bucket)
			pulumi := openPortable(t, bucket)
			want := blob.WriterOptions{
				ContentType: "application/x-state", ContentEncoding: "gzip", ContentDisposition: "attachment", ContentLanguage: "en",
				CacheControl: "no-store", Metadata: map[string]string{"team": "platform"},
			}
			lab.Check(t, pulumi.WriteAll(t.Context(), "state", storedGzip(t, "old"), &want))

			data, old, err := backends.Read(t.Context(), store, "state", 100)
			lab.Check(t, err)
			expect(t, "the stored bytes", data, storedGzip(t, "old"))
			lab.Check(t, store.Copy(t.Context(), old, "backup"))
			_, err = store.Replace(t.Context(), old, storedGzip(t, "new"))
			lab.Check(t, err)

			for _, key := range []string{"state", "backup"} {
				got, err := pulumi.Attributes(t.Context(), key)
				lab.Check(t, err)
				expect(t, "the headers of "+key,
					[]string{got.ContentType, got.ContentEncoding, got.ContentDisposition, got.ContentLanguage, got.CacheControl},
					[]string{want.ContentType, want.ContentEncoding, want.ContentDisposition, want.ContentLanguage, want.CacheControl})
				expect(t, "the metadata of "+key, got.Metadata, want.Metadata)
			}
		})
	}
}

func TestStoresKeepS3EncryptionAndTags(t *testing.T) {
	bucket, proxy := lab.Moto(t).Proxied(t)
	store := openStore(t, bucket)
	client := s3ClientFor(t, bucket)
	_, err := client.PutObject(t.Context(), &s3.PutObjectInput{
		Bucket: &bucket.Name, Key: new("state"), Body: strings.NewReader(strings.Repeat("large ", 1<<18)), Tagging: new("owner=platform%20team"),
		ServerSideEncryption: types.ServerSideEncryptionAwsKms, SSEKMSKeyId: new("state-key"), StorageClass: types.StorageClassStandardIa,
	})
	lab.Check(t, err)
	old, err := store.Stat(t.Context(), "state")
	lab.Check(t, err)
	lab.Check(t, store.Copy(t.Context(), old, "backup"))
	expect(t, "downloads for a large copy", proxy.Count(lab.Path(http.MethodGet, "GetObject")), 0)
	_, err = store.Create(t.Context(), "receipt", []byte("{}"), "state")
	lab.Check(t, err)
	_, err = store.Replace(t.Context(), old, []byte("new"))
	lab.Check(t, err)

	for key, class := range map[string]types.StorageClass{"state": types.StorageClassStandardIa, "backup": types.StorageClassStandardIa, "receipt": ""} {
		head, err := client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: &bucket.Name, Key: &key})
		lab.Check(t, err)
		expect(t, "the encryption of "+key, head.ServerSideEncryption, types.ServerSideEncryptionAwsKms)
		expect(t, "the KMS key of "+key, head.SSEKMSKeyId, new("state-key"))
		expect(t, "the storage class of "+key, head.StorageClass, class)
	}
	tags, err := client.GetObjectTagging(t.Context(), &s3.GetObjectTaggingInput{Bucket: &bucket.Name, Key: new("state")})
	lab.Check(t, err)
	if len(tags.TagSet) != 1 || *tags.TagSet[0].Value != "platform team" {
		t.Errorf("the tags are %v", tags.TagSet)
	}
}

func TestStoresListRevisions(t *testing.T) {
	for _, server := range storeServers() {
		t.Run(server.name, func(t *testing.T) {
			bucket := server.bucket(t)
			want := []string{"two", "one"}
			switch server.name {
			case "Azurite":
				want = nil // It has no versioning.
			case "GCS":
				bucket = versionedGCS(t, bucket)
			default:
				openStore(t, bucket)
				client := s3ClientFor(t, bucket)
				_, err := client.PutBucketVersioning(t.Context(), &s3.PutBucketVersioningInput{
					Bucket: &bucket.Name, VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
				})
				lab.Check(t, err)
			}
			store := openStore(t, bucket).Sub("team/")
			for _, key := range []string{"state", "state.bak"} {
				object, err := store.Create(t.Context(), key, []byte("one"), "")
				for _, content := range []string{"two", "three"} {
					lab.Check(t, err)
					object, err = store.Replace(t.Context(), object, []byte(content))
				}
				lab.Check(t, err)
			}
			revisions, err := store.Revisions(t.Context(), "state")
			lab.Check(t, err)
			var got []string
			for _, revision := range revisions {
				data, _, err := backends.ReadInto(t.Context(), store, revision, 100, nil)
				lab.Check(t, err)
				got = append(got, string(data))
			}
			expect(t, "earlier contents", got, want)
		})
	}
}

func versionedGCS(t *testing.T, bucket lab.Bucket) lab.Bucket {
	t.Helper()
	bucket.Name, bucket.URL = bucket.Name+"-versioned", bucket.URL+"-versioned"
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+bucket.Address+"/storage/v1/b?project=lab",
		strings.NewReader(`{"name":"`+bucket.Name+`","versioning":{"enabled":true}}`))
	lab.Check(t, err)
	response, err := http.DefaultClient.Do(request)
	lab.Check(t, err)
	lab.Check(t, response.Body.Close())
	return bucket
}

// openPortable opens any bucket through gocloud, with openers that keep nothing from an earlier test.
func openPortable(t *testing.T, bucket lab.Bucket) *blob.Bucket {
	t.Helper()
	var mux blob.URLMux
	mux.RegisterBucket("s3", &s3blob.URLOpener{})
	mux.RegisterBucket("gs", &gcsblob.URLOpener{Client: gcp.NewAnonymousHTTPClient(gcp.DefaultTransport())})
	mux.RegisterBucket("azblob", &azureblob.URLOpener{
		MakeClient: azureblob.NewDefaultClient, ServiceURLOptions: *azureblob.NewDefaultServiceURLOptions(),
	})
	opened, err := mux.OpenBucket(t.Context(), bucket.URL)
	lab.Check(t, err)
	return opened
}

func storedGzip(t *testing.T, content string) []byte {
	t.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(content))
	lab.Check(t, err)
	lab.Check(t, writer.Close())
	return packed.Bytes()
}
