package backends

import (
	"bytes"
	"context"
	"crypto/md5" //nolint:gosec // The services and the sidecar format ask for MD5.
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"time"
)

func (b *bucket) Create(ctx context.Context, key string, data []byte, like string) (Object, error) {
	_, put, err := b.imitate(ctx, like, false)
	if err != nil {
		return Object{}, b.failed(reading, like, err)
	}
	return b.write(ctx, Object{Key: key}, data, put, false)
}

func (b *bucket) Copy(ctx context.Context, from Object, key string) error {
	put, err := b.imitateUnchanged(ctx, from)
	if err != nil {
		return err
	}
	unsure := false
	if server, ok := b.service.(copier); ok && from.Size >= largeCopy && from.Revision == "" {
		if err := b.compare(ctx, Object{Key: key}); err != nil {
			return b.failed(writing, key, err)
		}
		// Whatever goes wrong with this, the plain way still works, or names the cause.
		if b.once(ctx, writing, key, func(ctx context.Context) error { return server.copyWithin(ctx, from, key) }) == nil {
			return nil
		}
		unsure = true
	}
	data, err := b.readVersion(ctx, from)
	if err != nil {
		return err
	}
	_, err = b.write(ctx, Object{Key: key}, data, put, unsure)
	return err
}

func (b *bucket) Replace(ctx context.Context, old Object, data []byte) (Object, error) {
	put, err := b.imitateUnchanged(ctx, old)
	if err != nil {
		return Object{}, err
	}
	return b.write(ctx, old, data, put, false)
}

func (b *bucket) imitate(ctx context.Context, like string, wholly bool) (model Object, put putFunc, err error) {
	if like == "" {
		return b.service.imitate(ctx, "", false)
	}
	put, err = ask(ctx, b, reading, like, func(ctx context.Context) (put putFunc, err error) {
		model, put, err = b.service.imitate(ctx, like, wholly)
		return put, err
	})
	return model, put, err
}

func (b *bucket) imitateUnchanged(ctx context.Context, object Object) (putFunc, error) {
	current, put, err := b.imitate(ctx, object.Key, true)
	if errors.Is(err, ErrNotFound) || err == nil && object.Revision == "" && current.Version != object.Version {
		err = ErrChanged
	}
	return put, b.failed(reading, object.Key, err)
}

// readVersion returns the content of exactly the given version, or fails with [ErrChanged].
func (b *bucket) readVersion(ctx context.Context, wanted Object) ([]byte, error) {
	body, object, err := b.Open(ctx, wanted.Key, wanted.Revision)
	if errors.Is(err, ErrNotFound) {
		return nil, b.failed(reading, wanted.Key, ErrChanged)
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	if object.Version != wanted.Version {
		return nil, b.failed(reading, wanted.Key, ErrChanged)
	}
	data := make([]byte, object.Size)
	_, err = io.ReadFull(body, data)
	return data, err
}

// write puts data in the place of old, whose version is empty if the key must not exist.
// It is unsure once an attempt has failed in a way that may have applied it.
func (b *bucket) write(ctx context.Context, old Object, data []byte, put putFunc, unsure bool) (Object, error) {
	written := Object{Key: old.Key, Size: int64(len(data))}
	err := retry(ctx, func() error {
		// A replacement has just compared versions, when it read the attributes.
		if !b.service.enforcesConditions() && (unsure || old.Version == "") {
			if err := b.compare(ctx, old); err != nil {
				return err
			}
		}
		err := b.once(ctx, writing, old.Key, func(ctx context.Context) (err error) {
			written.Version, err = put(ctx, old.Key, old.Version, data)
			return err
		})
		if _, again := errors.AsType[transient](err); again {
			unsure = true
		}
		return err
	})
	if errors.Is(err, ErrNotFound) {
		err = ErrChanged
	}
	if err != nil && unsure {
		stored, checkErr := b.holding(ctx, old.Key, data)
		if checkErr == nil {
			return stored, nil
		}
		if errors.Is(err, ErrChanged) {
			err = checkErr
		}
	}
	if err != nil {
		return Object{}, b.failed(writing, old.Key, err)
	}
	var known bool
	if written.Modified, known = b.watcher.now(); !known {
		written.Modified = time.Now()
	}
	return written, nil
}

// compare fails with [ErrChanged] unless the key has the version of expected, which is empty for a missing key.
func (b *bucket) compare(ctx context.Context, expected Object) error {
	current, err := b.head(ctx, expected.Key)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if current.Version != expected.Version {
		return ErrChanged
	}
	return nil
}

// holding describes key if its content is data, and else fails with [ErrChanged].
func (b *bucket) holding(ctx context.Context, key string, data []byte) (Object, error) {
	current, err := b.head(ctx, key)
	if errors.Is(err, ErrNotFound) || err == nil && current.Size != int64(len(data)) {
		return Object{}, ErrChanged
	}
	if err != nil {
		return Object{}, err
	}
	stored, err := b.readVersion(ctx, current)
	if err == nil && !bytes.Equal(stored, data) {
		err = ErrChanged
	}
	return current, err
}

func (b *bucket) Delete(ctx context.Context, old Object) error {
	unsure := false
	err := retry(ctx, func() error {
		if old.Version != "" && !b.service.enforcesConditions() {
			if current, err := b.head(ctx, old.Key); err != nil {
				return err
			} else if current.Version != old.Version {
				return ErrChanged
			}
		}
		err := b.once(ctx, deleting, old.Key, func(ctx context.Context) error { return b.service.remove(ctx, old) })
		if _, again := errors.AsType[transient](err); again {
			unsure = true
		}
		return err
	})
	if errors.Is(err, ErrChanged) {
		// Some servers call a missing object a failed condition.
		if _, headErr := b.head(ctx, old.Key); errors.Is(headErr, ErrNotFound) {
			return nil
		}
	} else if err != nil && unsure && b.compare(ctx, Object{Key: old.Key}) == nil {
		return nil
	}
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return b.failed(deleting, old.Key, err)
}

func isUnimplemented(err error) bool {
	reply, ok := errors.AsType[*refusal](err)
	return ok && reply.status == http.StatusNotImplemented
}

// contentTypeOr returns stated, or else the type of data.
func contentTypeOr(stated string, data []byte) string {
	switch {
	case stated != "":
		return stated
	case bytes.HasPrefix(data, []byte("{")):
		return "application/json"
	}
	return http.DetectContentType(data)
}

// encodingOf returns stated, unless that promises gzip for data that is not: readers would fail to unpack it.
func encodingOf(stated string, data []byte) string {
	if stated == "gzip" && !bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		return ""
	}
	return stated
}

func md5Sum(data []byte) []byte {
	sum := md5.Sum(data) //nolint:gosec // See the import.
	return sum[:]
}

func toBase64(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

// value returns what an SDK's optional field points to, or the zero value.
func value[T any](field *T) (result T) {
	if field != nil {
		result = *field
	}
	return result
}

// optional returns nil for the empty string, which the SDKs then leave out.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
