package backends

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A driver is a whole directory or bucket. Its keys are already checked, and its listings need no order.
type driver interface {
	// url names the root's folder, which is empty or ends in a slash.
	url(folder string) string
	// list returns what has keys that start with prefix: at any depth, or else down to the next slash.
	list(ctx context.Context, prefix string, deep bool) ([]Object, []string, error)

	OnThisMachine() bool
	Now(ctx context.Context) (time.Time, error)
	Revisions(ctx context.Context, key string) ([]Object, error)
	Stat(ctx context.Context, key string) (Object, error)
	Open(ctx context.Context, key, revision string) (io.ReadCloser, Object, error)
	Create(ctx context.Context, key string, data []byte, like string) (Object, error)
	Copy(ctx context.Context, from Object, key string) error
	Replace(ctx context.Context, old Object, data []byte) (Object, error)
	Delete(ctx context.Context, old Object) error
	io.Closer
}

// rooted is the [Store] for the part of a driver under a prefix. It keeps every key inside that part.
type rooted struct {
	driver
	prefix string
	// borrowed is set where another store closes the driver.
	borrowed bool
}

func (s *rooted) URL() string {
	folder, partial := splitKey(s.prefix)
	address := s.url(folder)
	if partial == "" {
		return address
	}
	// Only the prefix parameter can end in the middle of a name.
	separator := "?"
	if address = s.url(""); strings.Contains(address, "?") {
		separator = "&"
	}
	return address + separator + "prefix=" + strings.NewReplacer("&", "%26", "+", "%2B").Replace(escapePath(s.prefix))
}

func (s *rooted) Sub(folder string) Store {
	return &rooted{driver: s.driver, prefix: s.prefix + folder, borrowed: true}
}

func (s *rooted) Close() error {
	if s.borrowed {
		return nil
	}
	return s.driver.Close()
}

// Whole returns the store for the whole of a store's bucket, and the prefix that the store has in it.
// A folder is whole at the place where it was opened.
func Whole(store Store) (whole Store, prefix string) {
	if part, ok := store.(*rooted); ok {
		return &rooted{driver: part.driver, borrowed: true}, part.prefix
	}
	return store, ""
}

// splitKey splits a key after its last slash.
func splitKey(key string) (folder, name string) {
	cut := strings.LastIndexByte(key, '/') + 1
	return key[:cut], key[cut:]
}

// resolve returns the driver's key for one of this store's keys or key prefixes.
func (s *rooted) resolve(key string) (string, error) {
	whole := s.prefix + key
	slashed := "/" + filepath.ToSlash(whole) + "/"
	if strings.HasPrefix(key, "/") || strings.Contains(slashed, "/../") || strings.ContainsRune(whole, 0) {
		return "", fmt.Errorf("the key %q would leave the backend's root", whole)
	}
	return whole, nil
}

// resolveObject is resolve for a key that must name an object.
func (s *rooted) resolveObject(key string) (string, error) {
	if key == "" || strings.HasSuffix(key, "/") {
		return "", fmt.Errorf("the key %q names a folder, not an object", key)
	}
	return s.resolve(key)
}

// resolveVersion is resolveObject for the subject of a condition.
func (s *rooted) resolveVersion(object Object) (_ Object, err error) {
	if object.Version == "" {
		return Object{}, fmt.Errorf("the version of %q is not known, so it cannot be changed safely", object.Key)
	}
	object.Key, err = s.resolveObject(object.Key)
	return object, err
}

func (s *rooted) relative(object Object) Object {
	object.Key = strings.TrimPrefix(object.Key, s.prefix)
	return object
}

func (s *rooted) List(ctx context.Context, folder string) ([]Object, error) {
	objects, _, err := s.sorted(ctx, folder, true)
	return objects, err
}

func (s *rooted) Children(ctx context.Context, folder, namePrefix string) ([]Object, []string, error) {
	return s.sorted(ctx, folder+namePrefix, false)
}

func (s *rooted) sorted(ctx context.Context, prefix string, deep bool) ([]Object, []string, error) {
	prefix, err := s.resolve(prefix)
	if err != nil {
		return nil, nil, err
	}
	objects, folders, err := s.list(ctx, prefix, deep)
	if err != nil {
		return nil, nil, err
	}
	for i := range objects {
		objects[i] = s.relative(objects[i])
	}
	for i := range folders {
		folders[i] = strings.TrimPrefix(folders[i], s.prefix)
	}
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Key, b.Key) })
	slices.Sort(folders)
	return objects, slices.Compact(folders), nil
}

func (s *rooted) Revisions(ctx context.Context, key string) ([]Object, error) {
	key, err := s.resolveObject(key)
	if err != nil {
		return nil, err
	}
	revisions, err := s.driver.Revisions(ctx, key)
	for i := range revisions {
		revisions[i] = s.relative(revisions[i])
	}
	return revisions, err
}

func (s *rooted) Stat(ctx context.Context, key string) (Object, error) {
	key, err := s.resolveObject(key)
	if err != nil {
		return Object{}, err
	}
	object, err := s.driver.Stat(ctx, key)
	return s.relative(object), err
}

func (s *rooted) Open(ctx context.Context, key, revision string) (io.ReadCloser, Object, error) {
	key, err := s.resolveObject(key)
	if err != nil {
		return nil, Object{}, err
	}
	body, object, err := s.driver.Open(ctx, key, revision)
	return body, s.relative(object), err
}

func (s *rooted) Create(ctx context.Context, key string, data []byte, like string) (Object, error) {
	key, err := s.resolveObject(key)
	if err == nil && like != "" {
		like, err = s.resolveObject(like)
	}
	if err != nil {
		return Object{}, err
	}
	object, err := s.driver.Create(ctx, key, data, like)
	return s.relative(object), err
}

func (s *rooted) Copy(ctx context.Context, from Object, key string) error {
	from, err := s.resolveVersion(from)
	if err != nil {
		return err
	}
	if key, err = s.resolveObject(key); err != nil {
		return err
	}
	return s.driver.Copy(ctx, from, key)
}

func (s *rooted) Replace(ctx context.Context, old Object, data []byte) (Object, error) {
	old, err := s.resolveVersion(old)
	if err != nil {
		return Object{}, err
	}
	object, err := s.driver.Replace(ctx, old, data)
	return s.relative(object), err
}

func (s *rooted) Delete(ctx context.Context, old Object) (err error) {
	if old.Key, err = s.resolveObject(old.Key); err != nil {
		return err
	}
	return s.driver.Delete(ctx, old)
}
