package backends_test

import (
	"bytes"
	"crypto/md5" //nolint:gosec // The sidecar holds an MD5.
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"

	"stateguard/backends"
	"stateguard/backends/storetest"
)

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestLocalStoreConforms(t *testing.T) {
	storetest.Run(t, must(backends.OpenLocal(t.TempDir())), storetest.Options{Racers: 8, ManyKeys: 50})
}

func TestMissingDirectoryIsNotEmpty(t *testing.T) {
	dir := t.TempDir()
	store := must(backends.OpenLocal(dir))
	succeed(t, os.Remove(dir))
	storetest.RunUnreachable(t, store, "does not exist")
	if _, err := backends.OpenLocal(dir); err == nil {
		t.Error("a missing directory was opened")
	}
}

func TestFileURLsAreReadAsPulumiReadsThem(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	succeed(t, os.MkdirAll(filepath.Join(dir, "my state", "team"), 0o700))
	t.Chdir(dir)
	root := must(backends.OpenLocal(dir)).URL()
	for rawURL, want := range map[string]string{
		"file://.":                              root,
		"file://":                               root,
		"file://my state":                       root + "/my state",
		"file://./my%20state/?no_tmp_dir=false": root + "/my state",
		"file://my state?prefix=team/":          root + "/my state/team",
		"file://my state?prefix=te":             root + "/my state?prefix=te",
		"file://" + filepath.ToSlash(dir):       root,
	} {
		same(t, rawURL, must(backends.Open(t.Context(), rawURL)).URL(), want)
	}
	if account, err := user.Current(); err == nil {
		if home, err := backends.OpenLocal(account.HomeDir); err == nil {
			same(t, "the home", must(backends.Open(t.Context(), "file://~")).URL(), home.URL())
		}
	}
}

func TestSidecarStaysTrue(t *testing.T) {
	dir := t.TempDir()
	pulumi := must(fileblob.OpenBucket(dir, &fileblob.Options{NoTempDir: true}))
	succeed(t, pulumi.WriteAll(t.Context(), "dev.json", []byte("old"), &blob.WriterOptions{ContentType: "text/x-state"}))
	store := must(backends.OpenLocal(dir))

	written := must(store.Replace(t.Context(), must(store.Stat(t.Context(), "dev.json")), []byte("new")))
	attributes := must(pulumi.Attributes(t.Context(), "dev.json"))
	sum := md5.Sum([]byte("new")) //nolint:gosec // See the import.
	same(t, "the MD5", attributes.MD5, sum[:])
	same(t, "the content type", attributes.ContentType, "text/x-state")

	succeed(t, os.WriteFile(filepath.Join(dir, "dev.json.attrs"), []byte(`{"user.`), 0o600))
	written = must(store.Replace(t.Context(), written, []byte("newer")))
	same(t, "the content despite a broken sidecar", string(must(pulumi.ReadAll(t.Context(), "dev.json"))), "newer")

	succeed(t, os.WriteFile(filepath.Join(dir, "dev.json.attrs"), []byte(`{}`), 0o600))
	succeed(t, store.Delete(t.Context(), written))
	same(t, "files left", len(must(os.ReadDir(dir))), 0)
}

func TestEditingAStateLeavesItsCopyAlone(t *testing.T) {
	dir := t.TempDir()
	store := must(backends.OpenLocal(dir))
	large := []byte(strings.Repeat("x", 2<<20))
	succeed(t, store.Copy(t.Context(), must(store.Create(t.Context(), "state", large, "")), "backup"))
	succeed(t, store.Close())
	succeed(t, os.WriteFile(filepath.Join(dir, "state"), []byte("edited in place"), 0o600))
	same(t, "the backup is whole", bytes.Equal(must(os.ReadFile(filepath.Join(dir, "backup"))), large), true)
}
