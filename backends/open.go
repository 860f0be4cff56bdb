package backends

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Open opens the store at a backend URL as Pulumi spells it, with the credentials that Pulumi would use.
func Open(ctx context.Context, rawURL string) (Store, error) {
	return OpenWith(ctx, rawURL, Settings{})
}

// OpenWith is [Open] with explicit settings.
func OpenWith(ctx context.Context, rawURL string, settings Settings) (Store, error) {
	scheme, _, _ := strings.Cut(rawURL, "://")
	switch scheme {
	case "file":
		return openFileURL(rawURL)
	case "s3", "gs", "azblob":
		store, err := openBucketURL(ctx, rawURL, settings)
		if err != nil {
			return nil, fmt.Errorf("open %s: %w", Redact(rawURL), err)
		}
		return store, nil
	case "https", "http", "postgres", "postgresql":
		return nil, fmt.Errorf("%s keeps its state in a service that stateguard cannot open; "+
			"work on an export instead: pulumi stack export | stateguard repair -", Redact(rawURL))
	}
	return nil, fmt.Errorf("%q is not a backend URL: it must start with file://, s3://, gs:// or azblob://", Redact(rawURL))
}

// publicParameters are the query parameters known to hold no credentials.
var publicParameters = []string{
	"accelerate", "anonymous", "awssdk", "cdn", "disableSSL", "disable_https", "domain", "dualstack", "endpoint",
	"fips", "hostname_immutable", "kmskeyid", "localemu", "prefix", "profile", "protocol", "rate_limiter_capacity",
	"region", "request_checksum_calculation", "response_checksum_validation", "role", "role_duration",
	"role_session_name", "web_identity_token_file", "s3ForcePathStyle", "ssetype",
	"storage_account", "table", "universe_domain", "use_path_style",
}

// Redact returns rawURL without its user, its password and any query parameter that could hold a credential.
// It works on the text, so that a URL which does not parse leaks nothing either.
func Redact(rawURL string) string {
	scheme, rest, isURL := strings.Cut(rawURL, "://")
	if !isURL {
		return rawURL
	}
	if scheme != "file" {
		rest = withoutUser(rest)
	}
	address, query, _ := strings.Cut(rest, "?")
	var kept []string
	for parameter := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(parameter, "=")
		if !slices.Contains(publicParameters, name) {
			continue
		}
		if plain, err := url.QueryUnescape(value); name == "endpoint" && (err != nil || strings.ContainsAny(plain, "@?")) {
			parameter = name + "=" + redactEndpoint(plain)
		}
		kept = append(kept, parameter)
	}
	if len(kept) > 0 {
		address += "?" + strings.Join(kept, "&")
	}
	return scheme + "://" + address
}

func redactEndpoint(endpoint string) string {
	scheme, rest, hasScheme := strings.Cut(endpoint, "://")
	if !hasScheme {
		rest, _, _ = strings.Cut(withoutUser(endpoint), "?")
		return rest
	}
	rest, _, _ = strings.Cut(withoutUser(rest), "?")
	return scheme + "://" + rest
}

// withoutUser cuts "user:password@" off what follows a scheme. A password may hold an unescaped "/", "?"
// or "@", so everything up to the last "@" goes, unless a plain host comes first.
func withoutUser(rest string) string {
	if end := strings.IndexAny(rest, ":@/?"); end < 0 || rest[end] == '/' || rest[end] == '?' {
		return rest
	}
	return rest[strings.LastIndex(rest, "@")+1:]
}

// parseURL is [url.Parse] with an error that does not repeat the URL.
func parseURL(rawURL string) (*url.URL, error) {
	parsed, err := url.Parse(rawURL)
	if err != nil {
		return nil, errors.New("the URL is malformed; write %, ? and # in a path as %25, %3F and %23")
	}
	return parsed, nil
}

// escapePath escapes only what would end a URL's path or change its meaning, so that it stays readable.
func escapePath(path string) string {
	var escaped strings.Builder
	for _, b := range []byte(path) {
		if b < ' ' || b == 0x7f || b == '%' || b == '?' || b == '#' {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}
