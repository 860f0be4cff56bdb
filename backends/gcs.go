package backends

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/authhelpers"
	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	storage "google.golang.org/api/storage/v1"
)

type gcsService struct {
	objects *storage.ObjectsService
	bucket  string
	// onGoogle is false for a custom endpoint, which may be an emulator.
	onGoogle    bool
	customerKey []byte
}

func openGCS(ctx context.Context, name string, query url.Values, settings Settings, w *watcher) (service, error) {
	for parameter := range query {
		if !slices.Contains([]string{"access_id", "anonymous", "grpc", "private_key_path", "universe_domain", "zonal"}, parameter) {
			return nil, fmt.Errorf("unknown query parameter %q", parameter)
		}
	}
	anonymous, _ := strconv.ParseBool(query.Get("anonymous"))
	anonymous = anonymous || query.Get("access_id") == "-"
	endpoint := settings.GoogleEndpoint
	if emulator := os.Getenv("STORAGE_EMULATOR_HOST"); emulator != "" {
		if !strings.Contains(emulator, "://") {
			emulator = "http://" + emulator
		}
		endpoint, anonymous = cmp.Or(endpoint, strings.TrimSuffix(emulator, "/")+"/storage/v1/"), true
	}

	var transport http.RoundTripper = storedBytes{w.over(nil)}
	if !anonymous {
		tokens := settings.Google
		if tokens == nil {
			credentials, err := authhelpers.ResolveGoogleCredentials(TokenContext(ctx), storage.DevstorageReadWriteScope)
			if err != nil {
				return nil, fmt.Errorf("%w; set GOOGLE_CREDENTIALS, or run: gcloud auth application-default login", err)
			}
			tokens = credentials.TokenSource
		}
		transport = &oauth2.Transport{Source: tokens, Base: transport}
	}
	options := []option.ClientOption{option.WithHTTPClient(&http.Client{Transport: transport})}
	if endpoint != "" {
		options = append(options, option.WithEndpoint(endpoint))
	}
	client, err := storage.NewService(ctx, options...)
	if err != nil {
		return nil, err
	}
	return &gcsService{objects: client.Objects, bucket: name, onGoogle: endpoint == "", customerKey: settings.CustomerKey}, nil
}

// TokenContext returns the context for a source of Google tokens. The source keeps it for every refresh,
// so it outlives ctx, which lets a cancelled run release its lock, and limits each request instead.
func TokenContext(ctx context.Context) context.Context {
	return context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Timeout: stallLimit})
}

// storedBytes keeps GCS from unpacking an object that is stored with a gzip content encoding.
type storedBytes struct{ http.RoundTripper }

func (t storedBytes) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Query().Get("alt") == "media" {
		request = request.Clone(request.Context())
		request.Header.Set("Accept-Encoding", "gzip")
	}
	return t.RoundTripper.RoundTrip(request)
}

func (g *gcsService) enforcesConditions() bool { return g.onGoogle }

func (g *gcsService) permission(doing action) string {
	return map[action]string{
		listing:         "storage.objects.list",
		listingVersions: "storage.objects.list",
		reading:         "storage.objects.get",
		readingVersion:  "storage.objects.get",
		writing:         "storage.objects.create, and storage.objects.delete to overwrite",
		deleting:        "storage.objects.delete",
	}[doing]
}

func (g *gcsService) refusal(err error) *refusal {
	if denied, ok := errors.AsType[*oauth2.RetrieveError](err); ok && denied.Response != nil {
		reply := &refusal{status: denied.Response.StatusCode, code: denied.ErrorCode, message: denied.ErrorDescription}
		if reply.status < http.StatusTooManyRequests {
			reply.kind = badCredentials
		}
		return reply
	}
	if stated, ok := errors.AsType[*googleapi.Error](err); ok {
		return &refusal{status: stated.Code, message: stated.Message}
	}
	return nil
}

func (g *gcsService) addCustomerKey(header http.Header) {
	if g.customerKey != nil {
		digest := sha256.Sum256(g.customerKey)
		header.Set("X-Goog-Encryption-Algorithm", "AES256")
		header.Set("X-Goog-Encryption-Key", toBase64(g.customerKey))
		header.Set("X-Goog-Encryption-Key-Sha256", toBase64(digest[:]))
	}
}

// gcsObject dates an object by its generation's birth: "updated" also moves when only metadata changes.
func gcsObject(item *storage.Object) Object {
	modified, _ := time.Parse(time.RFC3339Nano, cmp.Or(item.TimeCreated, item.Updated))
	size := int64(item.Size) //nolint:gosec // An object holds at most 5 TiB.
	return Object{Key: item.Name, Size: size, Modified: modified, Version: strconv.FormatInt(item.Generation, 10)}
}

func (g *gcsService) listing(prefix string) *storage.ObjectsListCall {
	return g.objects.List(g.bucket).Prefix(prefix).
		Fields("nextPageToken", "prefixes", "items(name,size,generation,timeCreated,timeDeleted,updated)")
}

func (g *gcsService) page(ctx context.Context, prefix string, deep bool, token string) (listingPage, error) {
	call := g.listing(prefix).PageToken(token).Context(ctx)
	if !deep {
		call.Delimiter("/")
	}
	output, err := call.Do()
	if err != nil {
		return listingPage{}, err
	}
	page := listingPage{folders: output.Prefixes, next: output.NextPageToken}
	for _, item := range output.Items {
		page.objects = append(page.objects, gcsObject(item))
	}
	return page, nil
}

func (g *gcsService) revisions(ctx context.Context, key string) (revisions []Object, _ error) {
	err := g.listing(key).Versions(true).EndOffset(key+"\x01").Pages(ctx, func(output *storage.Objects) error {
		for _, item := range output.Items {
			if deleted, _ := time.Parse(time.RFC3339Nano, item.TimeDeleted); item.Name == key && !deleted.IsZero() {
				revision := gcsObject(item)
				revision.Revision = revision.Version
				revisions = append(revisions, revision)
			}
		}
		return nil
	})
	return revisions, err
}

func (g *gcsService) head(ctx context.Context, key string) (Object, error) {
	item, err := g.objects.Get(g.bucket, key).Context(ctx).Do()
	if err != nil {
		return Object{}, err
	}
	return gcsObject(item), nil
}

// parseGeneration reads a version. The empty one is 0, which as a condition means that the object must not exist.
func parseGeneration(version string) (int64, error) {
	return strconv.ParseInt(cmp.Or(version, "0"), 10, 64)
}

func (g *gcsService) get(ctx context.Context, key, revision string) (io.ReadCloser, Object, error) {
	call := g.objects.Get(g.bucket, key).Context(ctx)
	if generation, err := parseGeneration(revision); err != nil {
		return nil, Object{}, err
	} else if generation != 0 {
		call.Generation(generation)
	}
	g.addCustomerKey(call.Header())
	response, err := call.Download() //nolint:bodyclose // The caller closes it.
	if err != nil {
		return nil, Object{}, err
	}
	object := Object{Key: key, Size: response.ContentLength, Version: response.Header.Get("X-Goog-Generation")}
	if object.Modified, err = http.ParseTime(response.Header.Get("Last-Modified")); err != nil {
		object.Size = -1
	}
	return response.Body, object, nil
}

func (g *gcsService) imitate(ctx context.Context, like string, wholly bool) (Object, putFunc, error) {
	var attributes storage.Object
	var kmsKey string
	put := func(ctx context.Context, key, old string, data []byte) (string, error) {
		return g.put(ctx, attributes, kmsKey, Object{Key: key, Version: old}, data)
	}
	if like == "" {
		return Object{}, put, nil
	}
	// The access list comes only to those who may see it, and only from a bucket that has such lists.
	model, err := g.objects.Get(g.bucket, like).Projection("full").Context(ctx).Do()
	if reply := g.refusal(err); reply != nil && reply.status == http.StatusForbidden {
		model, err = g.objects.Get(g.bucket, like).Context(ctx).Do()
	}
	if err != nil {
		return Object{}, nil, err
	}
	if wholly {
		attributes = storage.Object{
			ContentType: model.ContentType, ContentEncoding: model.ContentEncoding, ContentLanguage: model.ContentLanguage,
			ContentDisposition: model.ContentDisposition, CacheControl: model.CacheControl,
			Metadata: model.Metadata, StorageClass: model.StorageClass, CustomTime: model.CustomTime,
		}
	}
	for _, grant := range model.Acl {
		attributes.Acl = append(attributes.Acl, &storage.ObjectAccessControl{Entity: grant.Entity, Role: grant.Role})
	}
	kmsKey, _, _ = strings.Cut(model.KmsKeyName, "/cryptoKeyVersions/")
	return gcsObject(model), put, nil
}

func (g *gcsService) put(ctx context.Context, attributes storage.Object, kmsKey string, old Object, data []byte) (string, error) {
	generation, err := parseGeneration(old.Version)
	if err != nil {
		return "", err
	}
	attributes.Name, attributes.Md5Hash = old.Key, toBase64(md5Sum(data))
	attributes.ContentType = contentTypeOr(attributes.ContentType, data)
	attributes.ContentEncoding = encodingOf(attributes.ContentEncoding, data)
	call := g.objects.Insert(g.bucket, &attributes).IfGenerationMatch(generation).Context(ctx).
		Media(bytes.NewReader(data), googleapi.ChunkSize(0), googleapi.ContentType(attributes.ContentType))
	if kmsKey != "" {
		call.KmsKeyName(kmsKey)
	}
	g.addCustomerKey(call.Header())
	written, err := call.Do()
	if err != nil {
		return "", err
	}
	return gcsObject(written).Version, nil
}

func (g *gcsService) remove(ctx context.Context, old Object) error {
	generation, err := parseGeneration(old.Version)
	if err != nil {
		return err
	}
	call := g.objects.Delete(g.bucket, old.Key).Context(ctx)
	if generation != 0 {
		call.IfGenerationMatch(generation)
	}
	return call.Do()
}
