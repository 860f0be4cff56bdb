//go:build unix

package backends_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"stateguard/backends"
)

func TestRewriteKeepsModeOwnerAndSymlink(t *testing.T) {
	dir, target := t.TempDir(), filepath.Join(t.TempDir(), "real.json")
	succeed(t, os.WriteFile(target, []byte("old"), 0o600))
	succeed(t, os.Chmod(target, 0o640)) //nolint:gosec // The mode is what is tested.
	owner := uint32(os.Getuid())        //nolint:gosec // An ID fits.
	if owner == 0 {
		owner = 4321
		succeed(t, os.Chown(target, 4321, 4321))
	}
	succeed(t, os.Symlink(target, filepath.Join(dir, "state")))
	store := must(backends.OpenLocal(dir))

	old := must(store.List(t.Context(), ""))[0]
	succeed(t, store.Copy(t.Context(), old, "records/backup"))
	must(store.Create(t.Context(), "records/receipt", []byte("r"), "state"))
	must(store.Replace(t.Context(), old, []byte("new")))

	same(t, "the link", must(os.Readlink(filepath.Join(dir, "state"))), target)
	same(t, "the target", string(must(os.ReadFile(target))), "new")
	for _, path := range []string{target, filepath.Join(dir, "records/backup"), filepath.Join(dir, "records/receipt")} {
		info := must(os.Lstat(path))
		same(t, "the mode of "+path, info.Mode(), fs.FileMode(0o640))
		same(t, "the owner of "+path, info.Sys().(*syscall.Stat_t).Uid, owner)
	}
}

func TestListingSurvivesLoopsAndPipes(t *testing.T) {
	dir := t.TempDir()
	store := must(backends.OpenLocal(dir))
	must(store.Create(t.Context(), "a/file", nil, ""))
	succeed(t, os.Symlink(dir, filepath.Join(dir, "a", "loop")))
	succeed(t, os.Symlink("nowhere", filepath.Join(dir, "dangling")))
	succeed(t, os.Symlink("itself", filepath.Join(dir, "itself")))
	succeed(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	same(t, "objects", len(must(store.List(t.Context(), ""))), 1)
	if _, _, err := store.Open(t.Context(), "pipe", ""); err == nil || errors.Is(err, backends.ErrNotFound) {
		t.Errorf("opening a pipe gave %v", err)
	}
}

func TestUnreadableDirectoryIsAnError(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root reads every directory")
	}
	dir := t.TempDir()
	succeed(t, os.Mkdir(filepath.Join(dir, "locks"), 0))
	if _, err := must(backends.OpenLocal(dir)).List(t.Context(), ""); !errors.Is(err, backends.ErrDenied) {
		t.Errorf("got %v, want a denial", err)
	}
}
