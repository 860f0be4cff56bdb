package backends_test

import (
	"strings"
	"testing"

	"stateguard/backends"
)

func TestRedact(t *testing.T) {
	for rawURL, want := range map[string]string{
		"s3://state/team@eu?region=eu-west-1&profile=ci":       "s3://state/team@eu?region=eu-west-1&profile=ci",
		"s3://key:SECRET@state?role_external_id=SECRET":        "s3://state",
		"s3://state?endpoint=https://key:SECRET@minio:9000":    "s3://state?endpoint=https://minio:9000",
		"s3://state?endpoint=key%3ASECRET%40minio":             "s3://state?endpoint=minio",
		"azblob://state?sv=1&sig=SECRET&storage_account=acct":  "azblob://state?storage_account=acct",
		"postgres://me:SE/CR?ET@db:5432/state?password=SECRET": "postgres://db:5432/state",
		"postgres://me:SE@CR/ET@db/state":                      "postgres://db/state",
		"postgres://me:123/SECRET@db/state":                    "postgres://db/state",
		"file:///home/me@work/state":                           "file:///home/me@work/state",
		"./a directory?":                                       "./a directory?",
	} {
		same(t, rawURL, backends.Redact(rawURL), want)
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("p@ss/w?rd")
	f.Fuzz(func(t *testing.T, password string) {
		same(t, "the URL", backends.Redact("postgres://me:"+password+"@db/state"), "postgres://db/state")
	})
}

func TestBadURLsNameTheCauseAndNoSecret(t *testing.T) {
	for _, name := range []string{"AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE", "AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_CONNECTION_STRING"} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_CONFIG_FILE", t.TempDir()+"/none")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for rawURL, want := range map[string]string{
		"https://api.pulumi.com":           "pulumi stack export | stateguard repair -",
		"postgres://me:SECRET@db/state":    "pulumi stack export | stateguard repair -",
		"ftp://me:SECRET@host":             "not a backend URL",
		"s3://":                            "names no bucket",
		"s3://state":                       "AWS_REGION",
		"s3://me:SECRET@state/%zz":         "malformed",
		"s3://state?token=SECRET":          `unknown query parameter "token"`,
		"s3://state?disableSSL=perhaps":    "true or false",
		"gs://state?token=SECRET":          `unknown query parameter "token"`,
		"azblob://state?sig=SECRET":        "AZURE_STORAGE_ACCOUNT",
		"file:///no/such/dir?token=SECRET": "does not exist",
	} {
		_, err := backends.Open(t.Context(), rawURL)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got the error %v, want one that mentions %q and no secret", rawURL, err, want)
		}
	}
}
