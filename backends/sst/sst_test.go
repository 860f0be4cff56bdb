package sst_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"stateguard/backends"
	"stateguard/backends/sst"
)

const (
	state    = `{"version":3,"checkpoint":{"stack":"organization/shop/dev"}}`
	deadLock = `{"created":"2025-03-01T10:00:00+01:00","updateID":"fe6a","runID":"","command":"deploy","ignore":true}`
)

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func stacksIn(t *testing.T, files map[string]string) (stacks []*sst.Stack, otherKeys []string) {
	t.Helper()
	store := must(backends.OpenLocal(t.TempDir()))
	for key, content := range files {
		must(store.Create(t.Context(), key, []byte(content), ""))
	}
	stacks, rest, err := sst.Stacks(t.Context(), store, must(store.List(t.Context(), "")))
	same(t, "the error", err, nil)
	for _, object := range rest {
		otherKeys = append(otherKeys, object.Key)
	}
	return stacks, otherKeys
}

func TestHomesAreToldFromOtherFolders(t *testing.T) {
	stacks, others := stacksIn(t, map[string]string{
		"aws/app/shop/dev.json": state, "aws/lock/shop/first.json": deadLock, "aws/secret/shop/dev.json": "x",
		"aws/app/net/terraform.tfstate": "{}",
		"cloudflare/app/blog/prod":      state,
		"emptied/app/api/dev.json":      "", "emptied/update/api/dev/fe6a.json": "{}",
		"website/app/locales/en.json": `{"hello":"Hello"}`,
	})
	var names []string
	for _, stack := range stacks {
		names = append(names, stack.Info().Name+" at "+stack.StateKey())
	}
	same(t, "stages", names, []string{
		"shop/dev at app/shop/dev.json", "shop/first at app/shop/first.json", "blog/prod at app/blog/prod", "api/dev at app/api/dev.json",
	})
	same(t, "other keys", others, []string{"aws/app/net/terraform.tfstate", "emptied/update/api/dev/fe6a.json", "website/app/locales/en.json"})
}

func TestOurLockGivesTheDeadOneBackUnlessItWasRemoved(t *testing.T) {
	stacks, _ := stacksIn(t, map[string]string{"app/shop/dev.json": state, "lock/shop/dev.json": deadLock})
	stack, ctx := stacks[0], t.Context()
	if _, err := stack.Lock(ctx, nil); !errors.Is(err, backends.ErrChanged) {
		t.Fatalf("locking over a lock that was not judged dead gave %v", err)
	}

	dead := must(stack.Observe(ctx)).Locks
	lease := must(stack.Lock(ctx, dead))
	held := must(stack.Observe(ctx)).Locks
	same(t, "locks under ours", []string{held[0].ID, held[1].ID}, []string{"fe6a", lease.ID})
	same(t, "our lease", held[1].Lease, backends.LeaseTerm)
	same(t, "the error", lease.Release(ctx), nil)
	stored, _, err := backends.Read(ctx, stack.Store(), "lock/shop/dev.json", 1000)
	same(t, "the error", err, nil)
	same(t, "the lock after a repair that did not finish", string(stored), deadLock)

	dead = must(stack.Observe(ctx)).Locks
	lease = must(stack.Lock(ctx, dead))
	same(t, "the error", errors.Join(stack.Unlock(ctx, dead[0]), lease.Release(ctx)), nil)
	same(t, "locks after one that did", len(must(stack.Observe(ctx)).Locks), 0)
}

func TestPassphraseAndSnapshotsComeFromTheHome(t *testing.T) {
	t.Setenv("PULUMI_HOME", t.TempDir())
	stacks, _ := stacksIn(t, map[string]string{
		"app/shop/dev.json": state, "passphrase/shop/dev.json": "c2VjcmV0",
		"snapshot/shop/dev/fe02.json": state, "snapshot/shop/dev/fe01.json": state, "snapshot/shop/dev2/fe00.json": state,
	})
	same(t, "the environment", must(stacks[0].Environment(t.Context())), []string{"PULUMI_CONFIG_PASSPHRASE=c2VjcmV0"})
	copies := must(stacks[0].Copies(t.Context()))
	same(t, "copies", len(copies), 2)
	same(t, "the newest", copies[0].Key, "snapshot/shop/dev/fe01.json")
}

func TestAppIsKnownByItsFirstName(t *testing.T) {
	for code, want := range map[string]bool{
		"app() {\r\n return { name: 'shop', home: 'aws' } }":          true,
		`app() { return { name: "shop2" } }`:                          false,
		`app() { return { name: appName } }, run() { name: "shop" } `: false,
	} {
		dir := t.TempDir()
		same(t, "the error", os.WriteFile(filepath.Join(dir, "sst.config.ts"), []byte(code), 0o600), nil)
		same(t, code, sst.AppDir(filepath.Join(dir, "packages", "web"), "shop") == dir, want)
	}
}

func FuzzParseLock(f *testing.F) {
	f.Add([]byte(deadLock))
	f.Add([]byte("\x1f\x8b\x08"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if lock := sst.ParseLock(data); lock.Since.IsZero() == (lock.Unreadable == "") {
			t.Errorf("a lock must have a time or be unreadable: %+v", lock)
		}
	})
}
