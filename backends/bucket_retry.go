package backends

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	maxAttempts = 8
	// maxDialAttempts is lower, because a refused connection is usually a wrong address.
	maxDialAttempts = 4
	firstBackoff    = 50 * time.Millisecond
	// retryBudget ends the retrying of attempts that each take long to fail.
	retryBudget = time.Minute
)

// An action is a kind of request, which has its own permission.
type action string

const (
	listing         action = "list"
	listingVersions action = "list the versions of"
	reading         action = "read"
	readingVersion  action = "read an old version of"
	writing         action = "write"
	deleting        action = "delete"
)

// A refusal is an error reply from a service.
type refusal struct {
	status int
	// code and message are the service's own. Either may be empty.
	code, message string
	kind          refusalKind
}

// A refusalKind says what a reply means, where its status does not.
type refusalKind int

const (
	byStatus refusalKind = iota
	noSuchKey
	noSuchBucket
	lostRace
	badCredentials
	notPermitted
	tryAgain
)

func (r *refusal) Error() string {
	text := fmt.Sprintf("%d %s", r.status, r.code)
	if r.code == "" {
		text += http.StatusText(r.status)
	}
	if message := strings.Join(strings.Fields(r.message), " "); message != "" && message != r.code {
		text += fmt.Sprintf(": %.400s", message)
	}
	return text
}

// transient marks an error after which another attempt may succeed, and a write may have been applied.
type transient struct {
	error
	attempts int
}

func (t transient) Unwrap() error { return t.error }

// errUnsureMiss is a 404 that does not say whether the key or the bucket is missing.
var errUnsureMiss = errors.New("not found, nor perhaps its bucket")

// classify turns an SDK's error into one of this package's.
func (b *bucket) classify(ctx context.Context, doing action, err error) error {
	if err == nil {
		b.exists.Store(true)
		return nil
	}
	if errors.Is(context.Cause(ctx), errStalled) {
		return transient{fmt.Errorf("%w for %s", errStalled, b.watcher.patience), maxAttempts}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if broken, ok := errors.AsType[*networkError](err); ok {
		return classifyNetwork(broken)
	}
	if reply := b.service.refusal(err); reply != nil {
		return b.classifyRefusal(doing, reply)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return transient{io.ErrUnexpectedEOF, maxAttempts}
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

func classifyNetwork(broken *networkError) error {
	if lookup, ok := errors.AsType[*net.DNSError](broken); ok && lookup.IsNotFound {
		return fmt.Errorf("DNS has no address for %s; check the account, region and endpoint", lookup.Name)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](broken); ok {
		return broken
	}
	if failed, ok := errors.AsType[*net.OpError](broken); ok && failed.Op == "dial" {
		return transient{broken, maxDialAttempts}
	}
	return transient{broken, maxAttempts}
}

func (b *bucket) classifyRefusal(doing action, reply *refusal) error {
	status := reply.status
	switch {
	case reply.kind == noSuchBucket, status == http.StatusNotFound && doing == listing:
		return fmt.Errorf("%s does not exist; check its name, and the account and endpoint (%w)", b.name, reply)
	case reply.kind == noSuchKey:
		return ErrNotFound
	case reply.kind == lostRace, status == http.StatusPreconditionFailed:
		return ErrChanged
	case reply.kind == badCredentials, status == http.StatusUnauthorized:
		return fmt.Errorf("%w: the credentials are wrong or have expired (%w)", ErrDenied, reply)
	case reply.kind == notPermitted, status == http.StatusForbidden:
		return fmt.Errorf("%w: this needs %s (%w)", ErrDenied, b.service.permission(doing), reply)
	case status == http.StatusNotFound:
		return errUnsureMiss
	case reply.kind == tryAgain, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests,
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		return transient{reply, maxAttempts}
	}
	return reply
}

// once makes one watched attempt at a request about key.
func (b *bucket) once(ctx context.Context, doing action, key string, request func(context.Context) error) error {
	watched, dog := b.watcher.watch(ctx)
	defer dog.stop()
	return b.settle(ctx, key, b.classify(watched, doing, request(watched)))
}

// settle finds out whether a bare 404 was about the key or the bucket.
func (b *bucket) settle(ctx context.Context, key string, err error) error {
	if !errors.Is(err, errUnsureMiss) {
		return err
	}
	if !b.exists.Load() {
		// Only a bucket that exists can refuse a listing.
		if _, err := b.page(ctx, key, false, ""); err != nil && !errors.Is(err, ErrDenied) {
			return err
		}
	}
	return ErrNotFound
}

// retry repeats attempt, with backoff, while it fails transiently.
func retry(ctx context.Context, attempt func() error) error {
	start := time.Now()
	for made := 1; ; made++ {
		err := attempt()
		again, ok := errors.AsType[transient](err)
		if !ok {
			return err
		}
		if made >= again.attempts || made > 1 && time.Since(start) > retryBudget {
			return fmt.Errorf("gave up after %d attempts: %w", made, again.error)
		}
		ceiling := firstBackoff << (made - 1)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(ceiling/2 + rand.N(ceiling/2)): //nolint:gosec // Jitter needs no secrecy.
		}
	}
}

// ask makes a request that is safe to repeat.
func ask[T any](ctx context.Context, b *bucket, doing action, key string, request func(context.Context) (T, error)) (T, error) {
	var answer T
	err := retry(ctx, func() error {
		return b.once(ctx, doing, key, func(ctx context.Context) (err error) {
			answer, err = request(ctx)
			return err
		})
	})
	return answer, err
}

// failed says which request an error belongs to.
func (b *bucket) failed(doing action, key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s/%s: %w", doing, b.name, key, err)
}
