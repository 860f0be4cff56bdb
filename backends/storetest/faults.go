package storetest

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"stateguard/backends"
)

// An Interceptor sees a request on its way to the server. It either answers and returns true, or leaves it alone.
// With forward it has the server answer to a writer of its choice.
type Interceptor func(w http.ResponseWriter, method, uri string, forward func(http.ResponseWriter)) (answered bool)

// A Network is a proxy between a store and its server.
type Network struct {
	// Intercept installs an interceptor until stop is called.
	Intercept func(Interceptor) (stop func())
	// EnforcesDeletes is set if the server honours the condition on a delete.
	EnforcesDeletes bool
	// Permissions are the names that an error must give for a denied list, read, write and delete.
	Permissions [4]string
}

// RunFaults checks how a store, which must be empty, behaves when its network or server fails.
func RunFaults(t *testing.T, root backends.Store, network Network) {
	t.Helper()
	for name, check := range map[string]func(faulty){
		"throttling":           throttling,
		"lost replies":         lostReplies,
		"lost race on a retry": lostRaceOnRetry,
		"last-moment rival":    lastMomentRival,
		"broken downloads":     brokenDownloads,
		"denied requests":      deniedRequests,
		"the server's clock":   serverClock,
	} {
		t.Run(name, func(t *testing.T) { check(faulty{subject{t, root.Sub(name + "/")}, network}) })
	}
}

type faulty struct {
	subject
	Network
}

func isChange(method string) bool { return method != http.MethodGet && method != http.MethodHead }

// atFirstChange lets fault answer the next request that changes something, and fails the test if none comes.
func (f faulty) atFirstChange(fault func(w http.ResponseWriter, forward func(http.ResponseWriter))) {
	var fired atomic.Bool
	stop := f.Intercept(func(w http.ResponseWriter, method, _ string, forward func(http.ResponseWriter)) bool {
		if !isChange(method) || fired.Swap(true) {
			return false
		}
		fault(w, forward)
		return true
	})
	f.Cleanup(func() {
		stop()
		f.equal("the fault was injected", fired.Load(), true)
	})
}

// everyOperation uses each method once, and calls before ahead of every change.
func (f faulty) everyOperation(before func()) {
	before()
	created := f.create("state", "one")
	before()
	f.must(f.store.Copy(f.Context(), created, "backup"))
	before()
	replaced, err := f.store.Replace(f.Context(), created, []byte("two"))
	f.must(err)
	f.equal("the version", f.holds("state", "two").Version, replaced.Version)
	before()
	f.must(f.store.Delete(f.Context(), replaced))
	f.equal("keys", keysOf(f.list("")), []string{"backup"})
	f.holds("backup", "one")
}

func throttling(f faulty) {
	var requests atomic.Int32
	defer f.Intercept(func(w http.ResponseWriter, _, _ string, _ func(http.ResponseWriter)) bool {
		n := requests.Add(1)
		if n%4 == 1 {
			w.WriteHeader([]int{http.StatusServiceUnavailable, http.StatusTooManyRequests, http.StatusInternalServerError}[n%3])
		}
		return n%4 == 1
	})()
	f.everyOperation(func() {})
}

func lostReplies(f faulty) {
	loseNext := func() {
		f.atFirstChange(func(_ http.ResponseWriter, forward func(http.ResponseWriter)) {
			forward(httptest.NewRecorder())
			panic(http.ErrAbortHandler)
		})
	}
	f.everyOperation(loseNext)
	// A large copy may take another way.
	content := strings.Repeat("large ", 1<<18)
	large := f.create("large", content)
	loseNext()
	f.must(f.store.Copy(f.Context(), large, "large backup"))
	f.holds("large backup", content)
}

// lostRaceOnRetry checks that a rival's write is not mistaken for our own lost one.
func lostRaceOnRetry(f faulty) {
	old := f.create("state", "old")
	f.atFirstChange(func(w http.ResponseWriter, _ func(http.ResponseWriter)) {
		_, err := f.store.Replace(f.Context(), old, []byte("rival"))
		f.equal("the rival's error", err, nil)
		w.WriteHeader(http.StatusBadGateway)
	})
	_, err := f.store.Replace(f.Context(), old, []byte("ours!"))
	f.failsWith(backends.ErrChanged, err, "Replace")
	f.holds("state", "rival")
}

// lastMomentRival gets past every comparison, so that only the server's condition can stop the change.
func lastMomentRival(f faulty) {
	changes := map[string]func(backends.Object) error{
		"replace": func(old backends.Object) error {
			_, err := f.store.Replace(f.Context(), old, []byte("ours"))
			return err
		},
	}
	if f.EnforcesDeletes {
		changes["delete"] = func(old backends.Object) error { return f.store.Delete(f.Context(), old) }
	}
	for key, change := range changes {
		old := f.create(key, "old")
		f.atFirstChange(func(w http.ResponseWriter, forward func(http.ResponseWriter)) {
			_, err := f.store.Replace(f.Context(), old, []byte("rival"))
			f.equal("the rival's error", err, nil)
			forward(w)
		})
		f.failsWith(backends.ErrChanged, change(old), key)
		f.holds(key, "rival")
	}
}

// relay forwards a request, and passes its reply on after edit.
func relay(w http.ResponseWriter, forward func(http.ResponseWriter), edit func(header http.Header, body []byte) []byte) {
	reply := httptest.NewRecorder()
	forward(reply)
	for name, values := range reply.Header() {
		w.Header()[name] = values
	}
	body := edit(w.Header(), reply.Body.Bytes())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(body)
}

func brokenDownloads(f faulty) {
	var content strings.Builder
	for i := range 50_000 {
		content.WriteString(strconv.Itoa(i))
	}
	f.create("state", content.String())
	var downloads atomic.Int32
	defer f.Intercept(func(w http.ResponseWriter, method, _ string, forward func(http.ResponseWriter)) bool {
		relay(w, forward, func(header http.Header, body []byte) []byte {
			if method != http.MethodGet || len(body) != content.Len() {
				return body
			}
			if downloads.Add(1) == 1 {
				return body[:len(body)/2]
			}
			header.Del("Content-Length")
			return body
		})
		return true
	})()
	f.holds("state", content.String())
	f.equal("downloads", downloads.Load(), int32(2))
}

func deniedRequests(f faulty) {
	old := f.create("state", "kept")
	var all atomic.Bool
	stop := f.Intercept(func(w http.ResponseWriter, method, _ string, _ func(http.ResponseWriter)) bool {
		denied := all.Load() || isChange(method)
		if denied {
			w.WriteHeader(http.StatusForbidden)
		}
		return denied
	})
	_, writeErr := f.store.Replace(f.Context(), old, []byte("new"))
	deleteErr := f.store.Delete(f.Context(), old)
	f.failsWith(backends.ErrDenied, f.store.Delete(f.Context(), backends.Object{Key: "probe"}), "a probing Delete")
	all.Store(true)
	_, listErr := f.store.List(f.Context(), "")
	_, _, readErr := f.store.Open(f.Context(), "missing", "")
	stop()
	for i, err := range []error{listErr, readErr, writeErr, deleteErr} {
		if !errors.Is(err, backends.ErrDenied) || !strings.Contains(err.Error(), f.Permissions[i]) {
			f.Errorf("got the error %v, want a denial that names %s", err, f.Permissions[i])
		}
	}
	f.holds("state", "kept")
}

func serverClock(f faulty) {
	var requests atomic.Int32
	defer f.Intercept(func(w http.ResponseWriter, _, _ string, forward func(http.ResponseWriter)) bool {
		requests.Add(1)
		relay(w, forward, func(header http.Header, body []byte) []byte {
			header.Set("Date", "Mon, 01 Jun 2099 12:00:00 GMT")
			return body
		})
		return true
	})()
	store, err := backends.Open(f.Context(), f.store.URL())
	f.must(err)
	f.equal("requests made by Open", requests.Load(), int32(0))
	for range 2 {
		now, err := store.Now(f.Context())
		f.must(err)
		f.equal("the year", now.Year(), 2099)
	}
	f.equal("requests", requests.Load(), int32(1))
	f.must(store.Close())
}

// RunUnreachable checks that a store which is missing or cannot be reached never passes for an empty one.
// Every error must mention cause.
func RunUnreachable(t *testing.T, store backends.Store, cause string) {
	t.Helper()
	_, listErr := store.List(t.Context(), "locks/")
	_, _, childrenErr := store.Children(t.Context(), "", "")
	_, statErr := store.Stat(t.Context(), "key")
	_, _, openErr := store.Open(t.Context(), "key", "")
	_, createErr := store.Create(t.Context(), "key", nil, "")
	deleteErr := store.Delete(t.Context(), backends.Object{Key: "key", Version: "1"})
	for method, err := range map[string]error{
		"List": listErr, "Children": childrenErr, "Stat": statErr, "Open": openErr, "Create": createErr, "Delete": deleteErr,
	} {
		if err == nil || errors.Is(err, backends.ErrNotFound) || errors.Is(err, backends.ErrChanged) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got the error %v, want one that mentions %q", method, err, cause)
		}
	}
}
