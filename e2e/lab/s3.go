package lab

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"testing"
)

func (b Bucket) endpoint() string { return "http://" + b.Address + "/" + b.Name }

// Keys returns the first thousand keys under a prefix of an S3 bucket.
func (b Bucket) Keys(t testing.TB, prefix string) []string {
	t.Helper()
	request := signedRequest(t, "s3", http.MethodGet, b.endpoint()+"?list-type=2&prefix="+url.QueryEscape(prefix), nil, "")
	return Elements(mustSend(t, http.DefaultClient, request), "Key")
}

// Allowing returns credentials for a MinIO bucket whose policy allows only the given actions.
func (b Bucket) Allowing(t testing.TB, actions ...string) Env {
	t.Helper()
	allowed, err := json.Marshal(actions)
	Check(t, err)
	policy := fmt.Sprintf(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":%s,"Resource":["arn:aws:s3:::%[2]s","arn:aws:s3:::%[2]s/*"]}]}`,
		allowed, b.Name)
	answer := mustSend(t, http.DefaultClient, queryRequest(t, "http://"+b.Address, "sts", "AssumeRole", "Version", "2011-06-15", "Policy", policy))
	return b.Env.With(
		"AWS_ACCESS_KEY_ID="+Elements(answer, "AccessKeyId")[0],
		"AWS_SECRET_ACCESS_KEY="+Elements(answer, "SecretAccessKey")[0],
		"AWS_SESSION_TOKEN="+Elements(answer, "SessionToken")[0],
	)
}
