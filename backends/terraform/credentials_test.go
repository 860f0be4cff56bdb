package terraform

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/tidwall/gjson"
)

// No emulator offers these sign-ins, so small servers stand in for them.

func configOf(settings string, env ...string) config {
	return config{settings: gjson.Parse("{" + settings + "}"), getenv: (&Finder{Env: append([]string{}, env...)}).getenv}
}

type fixedIdentity struct{}

func (fixedIdentity) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "identity", ExpiresOn: time.Now().Add(time.Hour)}, nil
}

func TestAzureKeysAndTokensAreFetched(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Method + " " + r.URL.RequestURI() + " " + r.Header.Get("Authorization") {
		case "POST /account/listKeys?api-version=2023-05-01 Bearer identity":
			_, _ = io.WriteString(w, `{"keys":[{"keyName":"key1","value":"a2V5"}]}`)
		case "GET /oidc?audience=api%3A%2F%2FAzureADTokenExchange&job=7 Bearer job":
			_, _ = io.WriteString(w, `{"value":"federated"}`)
		default:
			http.Error(w, "SECRET", http.StatusForbidden)
		}
	}))
	defer server.Close()
	options := azcore.ClientOptions{Transport: server.Client(), Cloud: cloud.Configuration{
		Services: map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: server.URL, Audience: server.URL}},
	}}
	same(t, "the key", must(accountKey(t.Context(), fixedIdentity{}, "/account", options)), "a2V5")
	if _, err := accountKey(t.Context(), fixedIdentity{}, "/other", options); err == nil ||
		!strings.Contains(err.Error(), "listKeys/action") || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("got the error %v, want one that names the permission", err)
	}
	job := configOf("", "ACTIONS_ID_TOKEN_REQUEST_URL="+server.URL+"/oidc?job=7", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=job")
	same(t, "the token", must(federatedToken(t.Context(), job, options)), "federated")
}

func TestAWSRoleIsAssumedWithTheSettingsKeys(t *testing.T) {
	t.Setenv("AWS_PROFILE", "")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		same(t, "the request", []string{r.FormValue("RoleArn"), r.FormValue("ExternalId")}, []string{"arn:aws:iam::1:role/state", "ext"})
		same(t, "signed with the settings' key", strings.Contains(r.Header.Get("Authorization"), "Credential=k/"), true)
		_, _ = io.WriteString(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>assumed</AccessKeyId>
			<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>2099-01-01T00:00:00Z</Expiration>
			</Credentials></AssumeRoleResult></AssumeRoleResponse>`)
	}))
	defer server.Close()
	role := `"role_arn":"arn:aws:iam::1:role/state","external_id":"ext"`
	for _, spelling := range []string{role + `,"assume_role":null`, `"assume_role":{` + role + `}`, `"assume_role":[{` + role + `}]`} {
		c := configOf(inS3+`,"endpoints":{"sts":"`+server.URL+`"},`+spelling, "AWS_ACCESS_KEY_ID=ambient")
		same(t, spelling, must(must(awsAccount(t.Context(), c)).Credentials.Retrieve(t.Context())).AccessKeyID, "assumed")
	}
}
