package backends

import (
	"context"
	"errors"
	"io"
)

// A download reads one version of an object, and picks up where it was if the connection breaks.
type download struct {
	ctx    context.Context
	bucket *bucket
	doing  action
	object Object
	offset int64

	// These belong to the current connection. The body is nil without one.
	body    io.ReadCloser
	watched context.Context
	dog     *watchdog
}

func (d *download) connect() error {
	d.watched, d.dog = d.bucket.watcher.watch(d.ctx)
	if err := d.bucket.classify(d.watched, d.doing, d.request()); err != nil {
		_ = d.Close()
		return d.bucket.settle(d.ctx, d.object.Key, err)
	}
	d.dog.timer.Stop()
	return nil
}

func (d *download) request() error {
	body, object, err := d.bucket.service.get(d.watched, d.object.Key, d.object.Revision)
	if err != nil {
		return err
	}
	d.body = body
	if object.Size < 0 {
		if object, err = d.describe(object); err != nil {
			return err
		}
	}
	if d.object.Version != "" && object.Version != d.object.Version {
		return ErrChanged
	}
	object.Revision = d.object.Revision
	d.object = object
	_, err = io.CopyN(io.Discard, body, d.offset)
	return err
}

// describe asks for the size and time that a reply left out, as one does through a proxy that chunks it.
func (d *download) describe(served Object) (Object, error) {
	var candidates []Object
	var err error
	if d.object.Revision == "" {
		candidates = make([]Object, 1)
		candidates[0], err = d.bucket.service.head(d.watched, served.Key)
	} else {
		candidates, err = d.bucket.service.revisions(d.watched, served.Key)
	}
	if err != nil {
		return Object{}, err
	}
	for _, candidate := range candidates {
		if candidate.Version == served.Version {
			return candidate, nil
		}
	}
	return Object{}, transient{ErrChanged, maxAttempts}
}

func (d *download) Read(buffer []byte) (int, error) {
	if d.offset >= d.object.Size {
		return 0, io.EOF
	}
	var n int
	err := retry(d.ctx, func() (err error) {
		if d.body == nil {
			if err := d.connect(); err != nil {
				return err
			}
		}
		n, err = d.readOnce(buffer)
		return err
	})
	return n, d.bucket.failed(d.doing, d.object.Key, err)
}

func (d *download) readOnce(buffer []byte) (int, error) {
	// The time that the caller takes between reads is no stall.
	d.dog.timer.Reset(d.dog.patience)
	defer d.dog.timer.Stop()
	n, err := d.body.Read(buffer)
	d.offset += int64(n)
	if err == nil && d.offset == d.object.Size {
		// The SDKs verify checksums at the end, which a caller who knows the size would never reach.
		_, err = d.body.Read(make([]byte, 1))
	}
	if errors.Is(err, io.EOF) && d.offset < d.object.Size {
		err = io.ErrUnexpectedEOF
	}
	if err == nil || errors.Is(err, io.EOF) {
		return n, nil
	}
	err = d.bucket.classify(d.watched, d.doing, err)
	_ = d.Close()
	if _, again := errors.AsType[transient](err); again && n > 0 {
		return n, nil
	}
	return 0, err
}

func (d *download) Close() error {
	defer d.dog.stop()
	body := d.body
	if d.body = nil; body == nil {
		return nil
	}
	return body.Close()
}
