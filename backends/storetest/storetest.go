// Package storetest checks that a [backends.Store] keeps its contract.
//
// [Run] holds for every store. [RunFaults] is for those behind a network, which it breaks.
package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sync/errgroup"

	"stateguard/backends"
)

// Options say what a server cannot do.
type Options struct {
	// Racers is how many writers compete at once. It is 1 for a server whose conditions are not atomic.
	Racers int
	// ManyKeys is enough keys for a listing to take several pages.
	ManyKeys int
}

// Run checks the contract in folders of root, which must be empty.
func Run(t *testing.T, root backends.Store, options Options) {
	t.Helper()
	for name, check := range map[string]func(subject){
		"round trip":      roundTrip,
		"missing keys":    missingKeys,
		"stale versions":  staleVersions,
		"copies":          copies,
		"listings":        listings,
		"odd keys":        oddKeys,
		"keys that leave": keysThatLeave,
		"large objects":   largeObjects,
		"own address":     ownAddress,
		"racing creates":  func(s subject) { racingCreates(s, options.Racers) },
		"racing replaces": func(s subject) { racingReplaces(s, options.Racers) },
		"paging":          func(s subject) { paging(s, options.ManyKeys) },
	} {
		t.Run(name, func(t *testing.T) { check(subject{t, root.Sub(name + "/")}) })
	}
}

// A subject is a store under test.
type subject struct {
	*testing.T
	store backends.Store
}

func (s subject) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s subject) failsWith(want, got error, what string) {
	s.Helper()
	if !errors.Is(got, want) {
		s.Errorf("%s: got the error %v, want %v", what, got, want)
	}
}

func (s subject) equal(what string, got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (s subject) create(key, content string) backends.Object {
	s.Helper()
	object, err := s.store.Create(s.Context(), key, []byte(content), "")
	s.must(err)
	return object
}

// holds checks the content of key, and describes it.
func (s subject) holds(key, want string) backends.Object {
	s.Helper()
	data, object, err := backends.Read(s.Context(), s.store, key, 1<<30)
	s.must(err)
	if string(data) != want {
		s.Errorf("%s holds %d bytes, %.40q; want %d bytes, %.40q", key, len(data), data, len(want), want)
	}
	return object
}

func (s subject) lacks(key string) {
	s.Helper()
	_, err := s.store.Stat(s.Context(), key)
	s.failsWith(backends.ErrNotFound, err, "Stat of "+key)
}

func (s subject) list(folder string) []backends.Object {
	s.Helper()
	objects, err := s.store.List(s.Context(), folder)
	s.must(err)
	return objects
}

func keysOf(objects []backends.Object) (keys []string) {
	for _, object := range objects {
		keys = append(keys, object.Key)
	}
	return keys
}

func roundTrip(s subject) {
	written := s.create("a/state.json", "")
	for _, content := range []string{"", `{"n":1}`, `{"n":2}`, "\x1f\x8b\x00 not text"} {
		if content != "" {
			previous := written
			var err error
			written, err = s.store.Replace(s.Context(), previous, []byte(content))
			s.must(err)
			if written.Version == previous.Version {
				s.Errorf("the version stayed %q", written.Version)
			}
		}
		stat, err := s.store.Stat(s.Context(), written.Key)
		s.must(err)
		now, err := s.store.Now(s.Context())
		s.must(err)
		want := backends.Object{Key: "a/state.json", Size: int64(len(content)), Version: written.Version, Modified: now}
		for how, got := range map[string]backends.Object{
			"the write": written, "Stat": stat, "Open": s.holds(written.Key, content), "List": s.list("")[0],
		} {
			if diff := cmp.Diff(want, got, cmpopts.EquateApproxTime(time.Hour)); diff != "" {
				s.Errorf("the object from %s (-want +got):\n%s", how, diff)
			}
		}
	}
	_, _, err := backends.Read(s.Context(), s.store, written.Key, 3)
	s.failsWith(backends.ErrTooLarge, err, "Read past its limit")
	s.must(s.store.Delete(s.Context(), written))
	s.equal("keys after Delete", keysOf(s.list("")), []string{})
}

func missingKeys(s subject) {
	gone := s.create("folder/gone", "x")
	s.create("folder/other", "y")
	s.must(s.store.Delete(s.Context(), gone))
	for _, key := range []string{gone.Key, "never/there", "folder"} {
		s.lacks(key)
		_, _, err := s.store.Open(s.Context(), key, "")
		s.failsWith(backends.ErrNotFound, err, "Open of "+key)
	}
	_, err := s.store.Replace(s.Context(), gone, []byte("z"))
	s.failsWith(backends.ErrChanged, err, "Replace")
	s.failsWith(backends.ErrChanged, s.store.Copy(s.Context(), gone, "copy"), "Copy")
	s.must(s.store.Delete(s.Context(), gone))
	s.must(s.store.Delete(s.Context(), backends.Object{Key: "never/there"}))
	s.equal("a folder that does not exist", keysOf(s.list("never/")), []string{})
	s.equal("keys", keysOf(s.list("")), []string{"folder/other"})
}

// staleVersions is a lock that was released and taken again between judging and removal.
func staleVersions(s subject) {
	judged := s.create("lock", "holder 1")
	s.must(s.store.Delete(s.Context(), judged))
	s.create("lock", "holder 2")

	s.failsWith(backends.ErrChanged, s.store.Delete(s.Context(), judged), "Delete")
	_, err := s.store.Replace(s.Context(), judged, []byte("holder 3"))
	s.failsWith(backends.ErrChanged, err, "Replace")
	_, err = s.store.Create(s.Context(), "lock", []byte("holder 2"), "")
	s.failsWith(backends.ErrChanged, err, "Create")
	s.failsWith(backends.ErrChanged, s.store.Copy(s.Context(), judged, "copy"), "Copy")
	if _, err := s.store.Replace(s.Context(), backends.Object{Key: "lock"}, nil); err == nil {
		s.Error("Replace with no version succeeded")
	}
	s.holds("lock", "holder 2")
	s.equal("keys", keysOf(s.list("")), []string{"lock"})
}

func copies(s subject) {
	for i, content := range []string{"small", strings.Repeat("large ", 1<<18)} {
		state := s.create(fmt.Sprint("state", i), content)
		backup := fmt.Sprint("backups/deep/", i)
		s.must(s.store.Copy(s.Context(), state, backup))
		replaced, err := s.store.Replace(s.Context(), state, []byte("new"))
		s.must(err)
		s.failsWith(backends.ErrChanged, s.store.Copy(s.Context(), replaced, backup), "Copy over a key")
		s.holds(backup, content)
	}
	_, err := s.store.Create(s.Context(), "receipt", []byte("done"), "state0")
	s.must(err)
	s.holds("receipt", "done")
}

func listings(s subject) {
	all := []string{"p/dev-1/x", "p/dev.json", "p/dev.json.attrs", "p/dev/a", "p/dev/b/c", "p/dev2.json", "p/prod.json", "p2/x", "top"}
	for _, key := range all {
		s.create(key, key)
	}
	s.equal("everything", keysOf(s.list("")), all)
	s.equal("one folder", keysOf(s.list("p/dev/")), []string{"p/dev/a", "p/dev/b/c"})
	for _, test := range []struct {
		folder, prefix string
		keys, folders  []string
	}{
		{"", "", []string{"top"}, []string{"p/", "p2/"}},
		{"p/", "dev", []string{"p/dev.json", "p/dev.json.attrs", "p/dev2.json"}, []string{"p/dev-1/", "p/dev/"}},
		{"p/", "dev.json", []string{"p/dev.json", "p/dev.json.attrs"}, nil},
		{"nothing/", "", nil, nil},
	} {
		objects, folders, err := s.store.Children(s.Context(), test.folder, test.prefix)
		s.must(err)
		s.equal("objects at "+test.folder+test.prefix, keysOf(objects), test.keys)
		s.equal("folders at "+test.folder+test.prefix, folders, test.folders)
	}
	inner := subject{s.T, s.store.Sub("p/").Sub("dev/")}
	s.equal("a nested store", keysOf(inner.list("")), []string{"a", "b/c"})
	s.must(inner.store.Delete(s.Context(), inner.holds("a", "p/dev/a")))
	s.lacks("p/dev/a")
}

func oddKeys(s subject) {
	for i, name := range []string{"a b", "a+b", "a%20b", "100%", "a&b=c", "a#b", "it's", "größe-状態", "..dots", "$(x);y", "-flag"} {
		folder := fmt.Sprintf("%d/", i)
		key := folder + name + "/" + name
		s.create(key, name)
		listed := s.list(folder + name + "/")
		s.equal("keys", keysOf(listed), []string{key})
		_, folders, err := s.store.Children(s.Context(), folder, name)
		s.must(err)
		s.equal("folders", folders, []string{folder + name + "/"})
		s.must(s.store.Delete(s.Context(), s.holds(key, name)))
		s.lacks(key)
	}
}

func keysThatLeave(s subject) {
	outside := s.create("outside", "kept")
	s.create("inner/file", "x")
	inner := s.store.Sub("inner/")
	for _, key := range []string{"../outside", "file/../../outside", "/outside", "..", ""} {
		outside.Key = key
		_, statErr := inner.Stat(s.Context(), key)
		_, createErr := inner.Create(s.Context(), key, nil, "")
		_, replaceErr := inner.Replace(s.Context(), outside, nil)
		for _, err := range []error{statErr, createErr, replaceErr, inner.Delete(s.Context(), outside), inner.Copy(s.Context(), outside, "c")} {
			if err == nil || errors.Is(err, backends.ErrNotFound) || errors.Is(err, backends.ErrChanged) {
				s.Errorf("the key %q was not refused: %v", key, err)
			}
		}
	}
	if _, err := inner.Sub("../").List(s.Context(), ""); err == nil {
		s.Error("a store above the root was listed")
	}
	s.holds("outside", "kept")
}

// largeObjects are past the size at which the SDKs' uploaders would split them, and lose the condition.
func largeObjects(s subject) {
	old := s.create("state", "old")
	large := bytes.Repeat([]byte("0123456789abcdef"), 17<<16)
	_, err := s.store.Replace(s.Context(), old, large)
	s.must(err)
	_, err = s.store.Replace(s.Context(), old, large[1:])
	s.failsWith(backends.ErrChanged, err, "a second Replace")
	s.holds("state", string(large))
}

func ownAddress(s subject) {
	folder := s.store.Sub("50% #1/")
	subject{s.T, folder}.create("key", "content")
	reopened, err := backends.Open(s.Context(), folder.URL())
	s.must(err)
	subject{s.T, reopened}.holds("key", "content")
	s.equal("the URL", reopened.URL(), folder.URL())
	s.must(reopened.Close())
}

func paging(s subject, count int) {
	var want []string
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		key := fmt.Sprintf("%05d", i)
		want = append(want, key)
		group.Go(func() error {
			_, err := s.store.Create(s.Context(), key, []byte(key), "")
			return err
		})
	}
	s.must(group.Wait())
	s.equal("List", keysOf(s.list("")), want)
	children, _, err := s.store.Children(s.Context(), "", "")
	s.must(err)
	s.equal("Children", keysOf(children), want)
}
