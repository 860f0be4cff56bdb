package backends

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const (
	// stallLimit is how long a request may go without a byte moving. A large state may take any time as a whole.
	stallLimit = 30 * time.Second
	// idleConnections lets a parallel sweep keep its connections.
	idleConnections = 128
)

var errStalled = errors.New("the server stopped answering")

// A watcher sees every exchange with one service. It ends those that stall, and reads the service's clock.
type watcher struct {
	patience time.Duration
	send     func(*http.Request) (*http.Response, error)
	release  func()

	mu sync.Mutex
	// date is the server's time at the local moment seen.
	date, seen time.Time
}

func tuneTransport(transport *http.Transport) {
	transport.MaxIdleConns = idleConnections
	transport.MaxIdleConnsPerHost = idleConnections
	// Go would unpack an object that is stored with a gzip content encoding.
	transport.DisableCompression = true
}

// over sends the watcher's requests through transport, or through a default one if that is nil.
func (w *watcher) over(transport *http.Transport) *watcher {
	if transport == nil {
		transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: 90 * time.Second,
		}
	}
	tuneTransport(transport)
	w.send, w.release = transport.RoundTrip, transport.CloseIdleConnections
	return w
}

// now never runs ahead of the server, whose Date header is rounded down to the second.
func (w *watcher) now() (time.Time, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.date.Add(time.Since(w.seen)), !w.date.IsZero()
}

func (w *watcher) readClock(header http.Header) {
	date, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	estimate := w.date.Add(time.Since(w.seen))
	// A later date is a closer bound. A much earlier one means that a clock was set.
	if w.date.IsZero() || date.After(estimate) || estimate.Sub(date) > time.Minute {
		w.date, w.seen = date, time.Now()
	}
}

type watchdogKey struct{}

// A watchdog cancels one attempt, from fetching credentials to the last byte, once nothing moves.
type watchdog struct {
	timer    *time.Timer
	patience time.Duration
	cancel   context.CancelCauseFunc
}

func (w *watcher) watch(ctx context.Context) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	dog := &watchdog{patience: w.patience, cancel: cancel, timer: time.AfterFunc(w.patience, func() { cancel(errStalled) })}
	return context.WithValue(ctx, watchdogKey{}, dog), dog
}

func (d *watchdog) stop() {
	d.timer.Stop()
	d.cancel(nil)
}

// Do makes the watcher an HTTP client for the AWS and Azure SDKs.
func (w *watcher) Do(request *http.Request) (*http.Response, error) { return w.RoundTrip(request) }

func (w *watcher) RoundTrip(request *http.Request) (*http.Response, error) {
	dog, watched := request.Context().Value(watchdogKey{}).(*watchdog)
	if watched && request.Body != nil && request.Body != http.NoBody {
		request = request.Clone(request.Context())
		request.Body = &watchedBody{ReadCloser: request.Body, dog: dog}
	}
	response, err := w.send(request)
	if err != nil {
		return nil, networkFailure(request.URL.Host, err)
	}
	w.readClock(response.Header)
	if watched {
		dog.timer.Reset(dog.patience)
		response.Body = &watchedBody{ReadCloser: response.Body, dog: dog, host: request.URL.Host}
	}
	return response, nil
}

type watchedBody struct {
	io.ReadCloser
	dog *watchdog
	// host is set for the body of a reply.
	host string
}

func (b *watchedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.dog.timer.Reset(b.dog.patience)
	if err != nil && b.host != "" && !errors.Is(err, io.EOF) {
		err = networkFailure(b.host, err)
	}
	return n, err
}

// A networkError is an exchange that broke off. It names the host alone, because a query may hold a signature.
type networkError struct {
	host  string
	cause error
}

func networkFailure(host string, err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return &networkError{host: host, cause: err}
}

func (e *networkError) Error() string { return "no answer from " + e.host + ": " + e.cause.Error() }
func (e *networkError) Unwrap() error { return e.cause }
