package backends

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// These servers stand in for faults that no emulator produces.

func openScripted(t *testing.T, rawURL string, handler http.HandlerFunc) (Store, *bucket) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	for name, setting := range map[string]string{
		"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_REGION": "us-east-1", "AWS_PROFILE": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AZURE_STORAGE_SAS_TOKEN": "sv=1&sig=SECRET", "AZURE_STORAGE_KEY": "",
	} {
		t.Setenv(name, setting)
	}
	store, err := Open(t.Context(), strings.ReplaceAll(rawURL, "HOST", server.Listener.Addr().String()))
	if err != nil {
		t.Fatal(err)
	}
	return store, store.(*rooted).driver.(*bucket)
}

const scriptedS3 = "s3://b?endpoint=HOST&disableSSL=true&s3ForcePathStyle=true"

func TestStalledRequestsAreRepeated(t *testing.T) {
	var mu sync.Mutex
	requests := 0
	store, b := openScripted(t, scriptedS3, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		requests++
		request := requests
		mu.Unlock()
		w.Header().Set("ETag", `"v1"`)
		w.Header().Set("Content-Length", "5")
		w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		if request > 1 {
			_, _ = io.WriteString(w, "wh")
			_ = http.NewResponseController(w).Flush()
		}
		if request <= 2 {
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, "ole")
	})
	b.watcher.patience = 300 * time.Millisecond
	if data, _, err := Read(t.Context(), store, "key", 100); err != nil || string(data) != "whole" {
		t.Errorf("read %q, %v", data, err)
	}
}

func TestServersThatRefuseTheUsualCondition(t *testing.T) {
	for status, want := range map[int][]string{
		http.StatusPreconditionFailed: {`"v1"`, "v1"},
		http.StatusNotImplemented:     {`"v1"`, ""},
	} {
		conditions := make(chan string, 10)
		store, _ := openScripted(t, scriptedS3, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", `"v1"`)
			if condition := r.Header.Get("If-Match"); r.Method == http.MethodPut {
				if conditions <- condition; strings.HasPrefix(condition, `"`) {
					w.WriteHeader(status)
				}
			}
		})
		if _, err := store.Replace(t.Context(), Object{Key: "key", Version: "v1"}, []byte("new")); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, []string{<-conditions, <-conditions}); diff != "" {
			t.Errorf("conditions after %d (-want +got):\n%s", status, diff)
		}
	}
}

func TestAWebPageIsNoEmptyListing(t *testing.T) {
	store, _ := openScripted(t, scriptedS3, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<html><body>Sign in</body></html>")
	})
	if _, err := store.List(t.Context(), ""); err == nil {
		t.Error("the listing succeeded")
	}
}

func TestDNSFailureNamesTheHostAndNoSignature(t *testing.T) {
	store, b := openScripted(t, "azblob://c?storage_account=typo&protocol=http&localemu=true&domain=HOST", nil)
	b.watcher.send = func(r *http.Request) (*http.Response, error) {
		if r.URL.Query().Get("sig") != "SECRET" {
			t.Error("the SAS token was not sent")
		}
		return nil, &net.OpError{Op: "dial", Err: &net.DNSError{Name: "typo.invalid", IsNotFound: true}}
	}
	_, err := store.Stat(t.Context(), "key")
	if err == nil || errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "typo.invalid") || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("got the error %v", err)
	}
}
