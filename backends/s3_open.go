package backends

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob/s3blob"
)

func openS3(ctx context.Context, name string, query url.Values, settings Settings, w *watcher) (service, error) {
	if err := modernizeS3Query(query); err != nil {
		return nil, err
	}
	options, err := s3Options(ctx, name, query, settings.AWS)
	if err != nil {
		return nil, err
	}
	if options.Region == "" {
		return nil, errors.New("no AWS region is set; add ?region=… to the URL, or set AWS_REGION")
	}
	options.HTTPClient = w.overAWS(options.HTTPClient)
	options.Retryer, options.RetryMaxAttempts, options.Logger = aws.NopRetryer{}, 0, logging.Nop{}

	s := &s3Service{
		client: s3.New(options), bucket: &name, kmsKey: optional(query.Get("kmskeyid")),
		onAWS: query.Get("endpoint") == "" && options.BaseEndpoint == nil,
	}
	s.config = func(ctx context.Context) (aws.Config, error) {
		if settings.AWS != nil {
			return *settings.AWS, nil
		}
		loaded, err := config.LoadDefaultConfig(ctx, config.WithRegion(options.Region),
			config.WithSharedConfigProfile(query.Get("profile")), config.WithCredentialsProvider(options.Credentials))
		loaded.BaseEndpoint = cmp.Or(loaded.BaseEndpoint, optional(query.Get("endpoint")))
		return loaded, err
	}
	for _, known := range s.encryption.Values() {
		if strings.EqualFold(string(known), query.Get("ssetype")) {
			s.encryption = known
		}
	}
	if key := settings.CustomerKey; key != nil {
		s.customer = customerKey{algorithm: new("AES256"), key: new(toBase64(key)), digest: new(toBase64(md5Sum(key)))}
	}
	return s, nil
}

// AWSConfig returns the configuration for other AWS services in the account, region and endpoint of an S3 store.
// It fails with [errors.ErrUnsupported] for any other store.
func AWSConfig(ctx context.Context, store Store) (aws.Config, error) {
	s, _ := serviceOf[*s3Service](store)
	if s == nil {
		return aws.Config{}, fmt.Errorf("%s is not on S3: %w", store.URL(), errors.ErrUnsupported)
	}
	return s.config(ctx)
}

// overAWS keeps the certificates and the proxy that the AWS configuration gave its client.
func (w *watcher) overAWS(client aws.HTTPClient) *watcher {
	if client == nil {
		return w.over(nil)
	}
	if buildable, ok := client.(*awshttp.BuildableClient); ok {
		client = buildable.WithTransportOptions(tuneTransport)
	}
	w.send = client.Do
	return w
}

// s3Options lets gocloud read the URL, as it does for Pulumi, unless there is an explicit configuration.
func s3Options(ctx context.Context, name string, query url.Values, explicit *aws.Config) (s3.Options, error) {
	if explicit != nil {
		return s3.NewFromConfig(*explicit, func(options *s3.Options) {
			options.BaseEndpoint = cmp.Or(optional(query.Get("endpoint")), options.BaseEndpoint)
			options.UsePathStyle = query.Get("use_path_style") == "true"
			options.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		}).Options(), nil
	}
	address := &url.URL{Scheme: s3blob.Scheme, Host: name, RawQuery: query.Encode()}
	opened, err := new(s3blob.URLOpener).OpenBucketURL(ctx, address)
	if err != nil {
		return s3.Options{}, errors.New(strings.TrimPrefix(err.Error(), "open bucket "+address.String()+": "))
	}
	defer func() { _ = opened.Close() }()
	var client *s3.Client
	if !opened.As(&client) {
		return s3.Options{}, errors.New("gocloud gave no S3 client")
	}
	return client.Options(), nil
}

// modernizeS3Query accepts the older spellings that Pulumi accepts, and applies its default for other servers.
func modernizeS3Query(query url.Values) error {
	endpoint := query.Get("endpoint")
	hasScheme := strings.Contains(endpoint, "://")
	scheme := "https://"
	if given := query["disableSSL"]; len(given) > 0 {
		plain, err := strconv.ParseBool(given[len(given)-1])
		if err != nil {
			return fmt.Errorf("disableSSL must be true or false, not %q", given[len(given)-1])
		}
		if query.Del("disableSSL"); !hasScheme {
			query.Set("disable_https", strconv.FormatBool(plain))
		}
		if plain {
			scheme = "http://"
		}
	}
	if endpoint == "" {
		return nil
	}
	if !hasScheme {
		query.Set("endpoint", scheme+endpoint)
	}
	const checksums = "request_checksum_calculation"
	if query.Get(checksums) == "" && os.Getenv("AWS_REQUEST_CHECKSUM_CALCULATION") == "" {
		query.Set(checksums, "when_required")
	}
	return nil
}
