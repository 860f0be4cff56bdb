package lab

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

const region = "us-east-1"

// FreeAddress returns a loopback host:port that nothing listens on.
func FreeAddress(t testing.TB) (address, port string) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	Check(t, err)
	address = listener.Addr().String()
	Check(t, listener.Close())
	_, port, _ = strings.Cut(address, ":")
	return address, port
}

// serve starts a server in dir for the rest of the test run, and waits until it listens on address.
func serve(t testing.TB, dir, address string, env Env, tool string, args ...string) *Process {
	t.Helper()
	cmd := exec.CommandContext(context.Background(), Tool(t, tool), args...)
	cmd.Dir, cmd.Env = dir, childEnv(t, dir).With(env...)
	server := start(t, cmd, dir)
	atExit(server.Kill)
	server.Until(tool+" to listen", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && conn.Close() == nil
	})
	return server
}

func newRequest(t testing.TB, method, url, contentType, body string) *http.Request {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	Check(t, err)
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	return request
}

// signedRequest is a request to an AWS service, signed with the lab's credentials.
func signedRequest(t testing.TB, service, method, url string, header http.Header, body string) *http.Request {
	t.Helper()
	request := newRequest(t, method, url, "", body)
	for name := range header {
		request.Header.Set(name, header.Get(name))
	}
	sum := sha256.Sum256([]byte(body))
	hash := hex.EncodeToString(sum[:])
	request.Header.Set("X-Amz-Content-Sha256", hash)
	credentials := aws.Credentials{AccessKeyID: AccessKey, SecretAccessKey: SecretKey}
	Check(t, v4.NewSigner().SignHTTP(t.Context(), credentials, request, hash, service, region, time.Now()))
	return request
}

func send(client *http.Client, request *http.Request) (status int, body string, err error) {
	response, err := client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	return response.StatusCode, string(data), err
}

func mustSend(t testing.TB, client *http.Client, request *http.Request) string {
	t.Helper()
	status, body, err := send(client, request)
	Check(t, err)
	if status >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: status %d\n%s", request.Method, request.URL, status, body)
	}
	return body
}
