package backends

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// A service is one cloud's part of a bucket. Each method makes one attempt, and returns the SDK's error as it is.
//
// These use the clouds' own clients, since gocloud's portable calls return no versions, split large
// conditional writes into parts, and report a denied request or a missing bucket as a missing key.
type service interface {
	// page continues a listing from token, which is empty at the start.
	page(ctx context.Context, prefix string, deep bool, token string) (listingPage, error)
	// revisions lists the superseded versions of key, in any order.
	revisions(ctx context.Context, key string) ([]Object, error)
	head(ctx context.Context, key string) (Object, error)
	// get reports a negative size if the reply leaves out the size or the time.
	get(ctx context.Context, key, revision string) (io.ReadCloser, Object, error)
	// imitate describes the object like, and returns a way to write others with its encryption and,
	// if wholly is set, with all its attributes. With no like, the bucket's and the URL's defaults apply.
	imitate(ctx context.Context, like string, wholly bool) (Object, putFunc, error)
	remove(ctx context.Context, old Object) error

	// refusal returns the reply behind an error, or nil if there was none.
	refusal(err error) *refusal
	permission(doing action) string
	// enforcesConditions is false for a server that might ignore them.
	enforcesConditions() bool
}

// A copier is a service that can copy an unchanged object to a new key, as private as it was, without a download.
type copier interface {
	copyWithin(ctx context.Context, from Object, key string) error
}

// A putFunc writes key if it has the version old, or if old is empty and it does not exist. It returns the new version.
type putFunc func(ctx context.Context, key, old string, data []byte) (string, error)

type listingPage struct {
	objects []Object
	folders []string
	// next is empty on the last page.
	next string
}

// bucket is the driver for every cloud.
type bucket struct {
	// name is the scheme and host of the URL, and query its redacted end.
	name, query string
	service     service
	watcher     *watcher
	// exists is set once a request has succeeded.
	exists atomic.Bool
}

// serviceOf returns the cloud's part of a store, or the zero value if the store is not on that cloud.
func serviceOf[S service](store Store) (found S, b *bucket) {
	if part, ok := store.(*rooted); ok {
		if b, ok = part.driver.(*bucket); ok {
			found, _ = b.service.(S)
		}
	}
	return found, b
}

func (b *bucket) url(folder string) string {
	if folder == "" {
		return b.name + b.query
	}
	return b.name + "/" + escapePath(strings.TrimSuffix(folder, "/")) + b.query
}

func (b *bucket) OnThisMachine() bool { return false }

func (b *bucket) Close() error {
	if b.watcher.release != nil {
		b.watcher.release()
	}
	return nil
}

// probeKey is asked about where any reply will do.
const probeKey = ".stateguard-probe"

func (b *bucket) Now(ctx context.Context) (time.Time, error) {
	var err error
	if _, known := b.watcher.now(); !known {
		// Even a refusal carries the date.
		_, err = b.page(ctx, probeKey, false, "")
	}
	now, known := b.watcher.now()
	if !known {
		return time.Time{}, errors.Join(fmt.Errorf("%s has not told its time", b.name), err)
	}
	return now, nil
}

func (b *bucket) page(ctx context.Context, prefix string, deep bool, token string) (listingPage, error) {
	return ask(ctx, b, listing, prefix, func(ctx context.Context) (listingPage, error) {
		return b.service.page(ctx, prefix, deep, token)
	})
}

func (b *bucket) list(ctx context.Context, prefix string, deep bool) (objects []Object, folders []string, _ error) {
	for token := ""; ; {
		page, err := b.page(ctx, prefix, deep, token)
		if err == nil && page.next != "" && page.next == token {
			err = errors.New("the server sends the same page again and again")
		}
		if err != nil {
			return nil, nil, b.failed(listing, prefix, err)
		}
		// Consoles mark a folder with an empty object of its name.
		isMarker := func(object Object) bool { return strings.HasSuffix(object.Key, "/") }
		objects = append(objects, slices.DeleteFunc(page.objects, isMarker)...)
		folders = append(folders, page.folders...)
		if token = page.next; token == "" {
			return objects, folders, nil
		}
	}
}

func (b *bucket) Revisions(ctx context.Context, key string) ([]Object, error) {
	revisions, err := ask(ctx, b, listingVersions, key, func(ctx context.Context) ([]Object, error) {
		return b.service.revisions(ctx, key)
	})
	if isUnimplemented(err) {
		return nil, nil
	}
	slices.SortStableFunc(revisions, func(a, b Object) int { return b.Modified.Compare(a.Modified) })
	return revisions, b.failed(listingVersions, key, err)
}

func (b *bucket) Stat(ctx context.Context, key string) (Object, error) {
	object, err := b.head(ctx, key)
	return object, b.failed(reading, key, err)
}

func (b *bucket) head(ctx context.Context, key string) (Object, error) {
	return ask(ctx, b, reading, key, func(ctx context.Context) (Object, error) { return b.service.head(ctx, key) })
}

func (b *bucket) Open(ctx context.Context, key, revision string) (io.ReadCloser, Object, error) {
	reader := &download{ctx: ctx, bucket: b, doing: reading, object: Object{Key: key, Revision: revision}}
	if revision != "" {
		reader.doing = readingVersion
	}
	if err := retry(ctx, reader.connect); err != nil {
		return nil, Object{}, b.failed(reader.doing, key, err)
	}
	return reader, reader.object, nil
}
