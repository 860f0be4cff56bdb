package terraform

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"
	"github.com/tidwall/gjson"

	"stateguard/backends"
)

func (f *Finder) openS3(ctx context.Context, c config) (backend, error) {
	if err := c.require("bucket", "key"); err != nil {
		return nil, err
	}
	tableName, usesFile := c.text("dynamodb_table"), c.enabled("use_lockfile")
	if c.fromCode && tableName == "" && !usesFile && !isSynthesized(c.dir) {
		return nil, c.incomplete("names no lock, which may be given on the command line")
	}
	store, err := f.open(c, "", func() (backends.Store, error) { return openS3Store(ctx, c) })
	if err != nil {
		return nil, err
	}
	var table backends.Store
	if tableName != "" {
		endpoint := c.text("endpoints.dynamodb dynamodb_endpoint", "AWS_ENDPOINT_URL_DYNAMODB", "AWS_DYNAMODB_ENDPOINT")
		table, err = f.open(c, "table", func() (backends.Store, error) {
			return backends.OpenTable(ctx, store, tableName, withScheme(endpoint))
		})
	}

	before := "env:/"
	if prefix := c.settings.Get("workspace_key_prefix"); prefix.Type == gjson.String {
		before = strings.TrimPrefix(strings.Trim(prefix.Str, "/")+"/", "/")
	}
	return bucketBackend{
		store: store, defaultKey: c.text("key"), before: before, after: path.Join("/", c.text("key")),
		addLocks: func(s *Stack) {
			if usesFile {
				s.holders = append(s.holders, lockFile(store, s.key))
			}
			if table != nil {
				s.useTable(table)
			}
		},
	}, err
}

func withScheme(endpoint string) string {
	if endpoint == "" || strings.Contains(endpoint, "://") {
		return endpoint
	}
	return "https://" + endpoint
}

func openS3Store(ctx context.Context, c config) (backends.Store, error) {
	key, err := customerKey(c.text("sse_customer_key", "AWS_SSE_CUSTOMER_KEY"))
	if err != nil {
		return nil, err
	}
	account, err := awsAccount(ctx, c)
	if err != nil {
		return nil, fmt.Errorf("the AWS settings of %s: %w", c.dir, err)
	}
	settings := backends.Settings{AWS: &account}
	if c.enabled("encrypt") {
		settings.CustomerKey = key
	}
	query := url.Values{"region": {account.Region}}
	if endpoint := c.text("endpoints.s3 endpoint", "AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT"); endpoint != "" {
		query.Set("endpoint", withScheme(endpoint))
	}
	if c.enabled("use_path_style force_path_style") {
		query.Set("use_path_style", "true")
	}
	return backends.OpenWith(ctx, bucketURL("s3", c.text("bucket"), query), settings)
}

// bucketURL leaves readable the characters that a query may hold as they are.
func bucketURL(scheme, bucket string, query url.Values) string {
	readable := strings.NewReplacer("%3A", ":", "%2F", "/").Replace(query.Encode())
	return (&url.URL{Scheme: scheme, Host: bucket, RawQuery: readable}).String()
}

// awsAccount follows Terraform's order: keys in the settings, their profile, and then the environment.
func awsAccount(ctx context.Context, c config) (aws.Config, error) {
	options := []func(*awsconfig.LoadOptions) error{
		awsconfig.WithRegion(c.text("region", "AWS_REGION", "AWS_DEFAULT_REGION")),
		awsconfig.WithBaseEndpoint(c.text("", "AWS_ENDPOINT_URL")),
		awsconfig.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(c.configureTransport)),
	}
	use := func(option awsconfig.LoadOptionsFunc) { options = append(options, option) }
	switch {
	case c.text("access_key") != "":
		use(awsconfig.WithCredentialsProvider(
			credentials.NewStaticCredentialsProvider(c.text("access_key"), c.text("secret_key"), c.text("token"))))
	case c.text("profile") == "" && c.getenv("AWS_ACCESS_KEY_ID") != "":
		use(awsconfig.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(
			c.getenv("AWS_ACCESS_KEY_ID"), c.getenv("AWS_SECRET_ACCESS_KEY"), c.getenv("AWS_SESSION_TOKEN"))))
	default:
		use(awsconfig.WithSharedConfigProfile(c.text("profile", "AWS_PROFILE")))
	}
	if files := c.paths("shared_credentials_files shared_credentials_file"); files != nil {
		use(awsconfig.WithSharedCredentialsFiles(files))
	}
	if files := c.paths("shared_config_files"); files != nil {
		use(awsconfig.WithSharedConfigFiles(files))
	}
	if c.enabled("use_fips_endpoint") {
		use(awsconfig.WithUseFIPSEndpoint(aws.FIPSEndpointStateEnabled))
	}
	if c.enabled("use_dualstack_endpoint") {
		use(awsconfig.WithUseDualStackEndpoint(aws.DualStackEndpointStateEnabled))
	}
	if name := c.text("custom_ca_bundle"); name != "" {
		bundle, err := os.ReadFile(c.path(name))
		if err != nil {
			return aws.Config{}, err
		}
		use(awsconfig.WithCustomCABundle(bytes.NewReader(bundle)))
	}
	account, err := awsconfig.LoadDefaultConfig(ctx, options...)
	if err == nil {
		assumeRoles(&account, c)
	}
	return account, err
}

func (c config) paths(settings string) []string {
	names := c.list(settings)
	for i, name := range names {
		names[i] = c.path(name)
	}
	return names
}

func (c config) configureTransport(transport *http.Transport) {
	if proxy, err := url.Parse(c.text("https_proxy http_proxy")); err == nil && proxy.Host != "" {
		transport.Proxy = http.ProxyURL(proxy)
	}
	if c.enabled("insecure") {
		transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: true} //nolint:gosec // The backend's own setting asks for it.
	}
}

type literalToken string

func (t literalToken) GetIdentityToken() ([]byte, error) { return []byte(t), nil }

func assumeRoles(account *aws.Config, c config) {
	client := func() *sts.Client {
		return sts.NewFromConfig(*account, func(options *sts.Options) {
			if endpoint := c.text("endpoints.sts sts_endpoint", "AWS_STS_ENDPOINT"); endpoint != "" {
				options.BaseEndpoint = new(withScheme(endpoint))
			}
		})
	}
	const web = "assume_role_with_web_identity."
	if role := c.text(web + "role_arn"); role != "" {
		var token stscreds.IdentityTokenRetriever = literalToken(c.text(web + "web_identity_token"))
		if c.text(web+"web_identity_token") == "" {
			token = stscreds.IdentityTokenFile(c.path(c.text(web+"web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE")))
		}
		account.Credentials = aws.NewCredentialsCache(stscreds.NewWebIdentityRoleProvider(client(), role, token,
			func(options *stscreds.WebIdentityRoleOptions) { options.RoleSessionName = c.text(web + "session_name") }))
	}
	// The role used to be set at the top level, and may now be a chain.
	for _, role := range append(c.settings.Get("assume_role").Array(), c.settings) {
		if arn := role.Get("role_arn").String(); arn != "" {
			account.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(client(), arn, func(options *stscreds.AssumeRoleOptions) {
				options.RoleSessionName = cmp.Or(role.Get("session_name").String(), "stateguard")
				if id := role.Get("external_id").String(); id != "" {
					options.ExternalID = &id
				}
				if identity := role.Get("source_identity").String(); identity != "" {
					options.SourceIdentity = &identity
				}
				for key, tag := range role.Get("tags").Map() {
					options.Tags = append(options.Tags, ststypes.Tag{Key: &key, Value: new(tag.String())})
				}
			}))
		}
	}
}
