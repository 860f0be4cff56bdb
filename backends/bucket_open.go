package backends

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/oauth2"
)

// Settings are the ways into a bucket that a URL cannot spell. What is left out comes from the environment.
type Settings struct {
	// AWS replaces the configuration that the environment and the URL's profile and role would give.
	AWS *aws.Config

	// Google replaces the default credentials for GCS.
	Google oauth2.TokenSource
	// GoogleEndpoint is the address of the JSON API, up to and including /storage/v1/.
	GoogleEndpoint string

	// AzureKey, AzureSAS and AzureCredential are tried in this order.
	AzureKey        string
	AzureSAS        string
	AzureCredential azcore.TokenCredential

	// CustomerKey is the AES-256 key that the objects are encrypted with, where the customer supplies it.
	CustomerKey []byte
}

func openBucketURL(ctx context.Context, rawURL string, settings Settings) (Store, error) {
	parsed, err := parseURL(rawURL)
	if err != nil {
		return nil, err
	}
	if parsed.Host == "" {
		return nil, errors.New("the URL names no bucket")
	}
	query := parsed.Query()
	prefix := query.Get("prefix")
	if folder := strings.TrimLeft(parsed.Path, "/"); folder != "" {
		prefix += strings.TrimSuffix(folder, "/") + "/"
	}
	query.Del("prefix")

	b := newBucket(parsed)
	switch parsed.Scheme {
	case "s3":
		b.service, err = openS3(ctx, parsed.Host, query, settings, b.watcher)
	case "gs":
		b.service, err = openGCS(ctx, parsed.Host, query, settings, b.watcher)
	default:
		b.service, err = openAzure(ctx, parsed.Host, query, settings, b.watcher)
	}
	if err != nil {
		return nil, err
	}
	return &rooted{driver: b, prefix: prefix}, nil
}

func newBucket(address *url.URL) *bucket {
	b := &bucket{name: address.Scheme + "://" + address.Host, watcher: &watcher{patience: stallLimit}}
	// The query keeps the user's spelling, so that the URL can be matched against their configuration.
	var kept []string
	for parameter := range strings.SplitSeq(address.RawQuery, "&") {
		if !strings.HasPrefix(parameter, "prefix=") {
			kept = append(kept, parameter)
		}
	}
	b.query = strings.TrimPrefix(Redact(b.name+"?"+strings.Join(kept, "&")), b.name)
	return b
}
