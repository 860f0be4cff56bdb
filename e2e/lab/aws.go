package lab

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

// OtherAccount is the variable that gives a process the credentials of another, empty account.
const OtherAccount = "AWS_ACCESS_KEY_ID=" + otherAccessKey

const otherAccessKey = "otheraccount"

// AWS is a fresh account on moto, behind its own proxy.
type AWS struct {
	*Proxy
	Account string
	// Env points the AWS SDKs and the provider at this account.
	Env Env
}

// NewAWS returns a new, empty account.
func NewAWS(t testing.TB) *AWS {
	t.Helper()
	serial := run.serial.Add(1)
	cloud := &AWS{Proxy: NewProxy(t, "http://"+MotoAddress(t)), Account: fmt.Sprintf("1%011d", serial)}
	cloud.rewrite = func(r *http.Request) {
		account := cloud.Account
		if strings.Contains(r.Header.Get("Authorization"), "Credential="+otherAccessKey) {
			account = fmt.Sprintf("2%011d", serial)
		}
		r.Header.Set("X-Moto-Account-Id", account)
	}
	// Some APIs put a prefix before the endpoint's host. As HTTP_PROXY, the proxy gets those calls too.
	cloud.Env = awsEnv().With("AWS_ENDPOINT_URL="+cloud.URL, "HTTP_PROXY="+cloud.URL, "NO_PROXY=")
	return cloud
}

// Query makes a call in the query protocol (ec2, iam, sns, sts), with name and value pairs, and returns the XML.
func (a *AWS) Query(service, action string, pairs ...string) string {
	a.t.Helper()
	return mustSend(a.t, http.DefaultClient, queryRequest(a.t, a.URL, service, action, pairs...))
}

func queryRequest(t testing.TB, endpoint, service, action string, pairs ...string) *http.Request {
	t.Helper()
	form := url.Values{"Action": {action}}
	for i := 0; i+1 < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	return signedRequest(t, service, http.MethodPost, endpoint+"/", header, form.Encode())
}

// JSON makes a call in the JSON protocol, such as ("sqs", "AmazonSQS.ListQueues", "{}").
func (a *AWS) JSON(service, target, body string) string {
	a.t.Helper()
	header := http.Header{"Content-Type": {"application/x-amz-json-1.0"}, "X-Amz-Target": {target}}
	return mustSend(a.t, http.DefaultClient, signedRequest(a.t, service, http.MethodPost, a.URL+"/", header, body))
}

// S3 makes a call with no body, such as ("GET", "/bucket?tagging").
func (a *AWS) S3(method, path string) string {
	a.t.Helper()
	return mustSend(a.t, http.DefaultClient, signedRequest(a.t, "s3", method, a.URL+path, nil, ""))
}

// Elements returns the text of every XML element with the given name.
func Elements(xml, name string) []string {
	var texts []string
	for _, match := range regexp.MustCompile("<"+name+">([^<]*)</").FindAllStringSubmatch(xml, -1) {
		texts = append(texts, match[1])
	}
	return texts
}
