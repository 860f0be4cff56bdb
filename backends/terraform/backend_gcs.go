package terraform

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/authhelpers"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/impersonate"
	"google.golang.org/api/option"
	storage "google.golang.org/api/storage/v1"

	"stateguard/backends"
)

func (f *Finder) openGCS(ctx context.Context, c config) (backend, error) {
	if err := c.require("bucket"); err != nil {
		return nil, err
	}
	key, err := customerKey(c.contentOf(c.text("encryption_key", "GOOGLE_ENCRYPTION_KEY")))
	if err != nil {
		return nil, err
	}
	open := func(key []byte) (backends.Store, error) {
		tokens, err := googleTokens(backends.TokenContext(ctx), c)
		if err != nil {
			return nil, fmt.Errorf("the Google credentials of %s: %w", c.dir, err)
		}
		return backends.OpenWith(ctx, bucketURL("gs", c.text("bucket"), nil), backends.Settings{
			Google: tokens, CustomerKey: key,
			GoogleEndpoint: c.text("storage_custom_endpoint", "GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"),
		})
	}
	// Terraform does not encrypt the lock, and GCS refuses a key for an object that has none.
	plain, err := f.open(c, "", func() (backends.Store, error) { return open(nil) })
	store := plain
	if err == nil && key != nil {
		store, err = f.open(c, "encrypted", func() (backends.Store, error) { return open(key) })
	}
	before := strings.TrimPrefix(strings.Trim(c.text("prefix"), "/")+"/", "/")
	return bucketBackend{
		store: store, defaultKey: before + defaultWorkspace + stateSuffix, before: before, after: stateSuffix,
		addLocks: func(s *Stack) { s.holders = []holder{lockFile(plain, s.key)} },
	}, err
}

// contentOf reads a setting that is either the name of a file or what the file would hold.
func (c config) contentOf(setting string) string {
	if content, err := os.ReadFile(c.path(setting)); err == nil {
		return string(content)
	}
	return setting
}

// googleTokens is nil where the default credentials apply as they are.
func googleTokens(ctx context.Context, c config) (tokens oauth2.TokenSource, _ error) {
	if token := c.text("access_token", "GOOGLE_OAUTH_ACCESS_TOKEN"); token != "" {
		tokens = oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})
	} else if setting := c.text("credentials", "GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"); setting != "" {
		//nolint:staticcheck // The user's own credentials may be of any type.
		account, err := google.CredentialsFromJSON(ctx, []byte(c.contentOf(setting)), storage.CloudPlatformScope)
		if err != nil {
			return nil, errors.New("they are neither the JSON of credentials nor a file that holds it")
		}
		tokens = account.TokenSource
	}
	target := c.text("impersonate_service_account", "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT")
	if target == "" {
		return tokens, nil
	}
	if tokens == nil {
		account, err := authhelpers.ResolveGoogleCredentials(ctx, storage.CloudPlatformScope)
		if err != nil {
			return nil, err
		}
		tokens = account.TokenSource
	}
	return impersonate.CredentialsTokenSource(ctx, impersonate.CredentialsConfig{
		TargetPrincipal: target, Scopes: []string{storage.DevstorageReadWriteScope},
		Delegates: c.list("impersonate_service_account_delegates"),
	}, option.WithHTTPClient(oauth2.NewClient(ctx, tokens)))
}
