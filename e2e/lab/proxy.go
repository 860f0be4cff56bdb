package lab

import (
	"bytes"
	"context"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Request is what a [Proxy] saw.
type Request struct {
	Method string
	// URI is the path and the query.
	URI    string
	Header http.Header
	Body   string
}

// Action returns the name of an AWS API call in the query or the JSON protocol.
func (r Request) Action() string {
	if target := r.Header.Get("X-Amz-Target"); target != "" {
		return target[strings.LastIndexByte(target, '.')+1:]
	}
	form, _ := url.ParseQuery(r.Body)
	return form.Get("Action")
}

// A Match chooses requests.
type Match func(Request) bool

// Any matches every request.
func Any(Request) bool { return true }

// Action matches an AWS API call whose body holds all of the given texts.
func Action(name string, inBody ...string) Match {
	return func(r Request) bool {
		return r.Action() == name && !slices.ContainsFunc(inBody, func(text string) bool { return !strings.Contains(r.Body, text) })
	}
}

// Path matches a method and a part of the unescaped path and query.
func Path(method, part string) Match {
	return func(r Request) bool {
		uri, _ := url.PathUnescape(r.URI)
		return r.Method == method && strings.Contains(uri, part)
	}
}

// An Interceptor either answers a request and returns true, or leaves it to the server.
// It may call forward to have the server answer through w or another writer.
type Interceptor func(w http.ResponseWriter, r Request, forward func(http.ResponseWriter)) (answered bool)

// A Proxy stands before a server, and holds, fails, delays and counts requests.
type Proxy struct {
	// URL and Address (host:port) are the proxy's own.
	URL, Address string

	t       testing.TB
	server  *httptest.Server
	reverse *httputil.ReverseProxy
	rewrite func(*http.Request)
	closed  chan struct{}
	// Close makes the server unreachable through this proxy. Held requests are never forwarded.
	Close func()

	mu           sync.Mutex
	interceptors []*Interceptor
	requests     []Request
}

// NewProxy starts a proxy for the server at target, an http URL.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	return newProxy(t, target, &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}, (*httptest.Server).Start)
}

func newProxy(t testing.TB, target string, transport http.RoundTripper, listen func(*httptest.Server)) *Proxy {
	t.Helper()
	to, err := url.Parse(target)
	Check(t, err)
	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{t: t, rewrite: func(*http.Request) {}, closed: make(chan struct{})}
	p.reverse = &httputil.ReverseProxy{Transport: transport, ErrorLog: quiet, Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = to.Scheme, to.Host
		p.rewrite(r.Out)
	}}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.handle))
	p.server.Config.ErrorLog = quiet
	listen(p.server)
	p.URL, p.Address = p.server.URL, p.server.Listener.Addr().String()
	p.Close = sync.OnceFunc(func() {
		close(p.closed)
		_ = p.server.Config.Close()
	})
	t.Cleanup(p.Close)
	return p
}

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	seen := Request{Method: r.Method, URI: r.URL.RequestURI(), Header: r.Header.Clone(), Body: string(body)}
	p.mu.Lock()
	p.requests = append(p.requests, seen)
	interceptors := slices.Clone(p.interceptors)
	p.mu.Unlock()

	forward := func(ctx context.Context, w http.ResponseWriter) {
		r.Body = io.NopCloser(bytes.NewReader(body))
		p.reverse.ServeHTTP(w, r.WithContext(ctx))
	}
	// A request that was let go reaches the server even if its sender has died meanwhile.
	forwardAnyway := func(w http.ResponseWriter) {
		ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
		defer cancel()
		forward(ctx, w)
	}
	for _, intercept := range interceptors {
		if (*intercept)(w, seen, forwardAnyway) {
			return
		}
	}
	forward(r.Context(), w)
}

// Intercept shows every request to intercept, until stop is called.
func (p *Proxy) Intercept(intercept Interceptor) (stop func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.interceptors = append(p.interceptors, &intercept)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.interceptors = slices.DeleteFunc(p.interceptors, func(other *Interceptor) bool { return other == &intercept })
	}
}

// Requests returns the matching requests so far, in order of arrival.
func (p *Proxy) Requests(match Match) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(r Request) bool { return !match(r) })
}

// Count returns how many matching requests have arrived.
func (p *Proxy) Count(match Match) int { return len(p.Requests(match)) }

// Delay adds latency to every request.
func (p *Proxy) Delay(latency time.Duration) (stop func()) {
	return p.Intercept(func(http.ResponseWriter, Request, func(http.ResponseWriter)) bool {
		time.Sleep(latency)
		return false
	})
}

// Refuse answers matching requests itself.
func (p *Proxy) Refuse(match Match, status int, body string) (stop func()) {
	return p.Intercept(func(w http.ResponseWriter, r Request, _ func(http.ResponseWriter)) bool {
		if !match(r) {
			return false
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		return true
	})
}

// Rewrite edits the body of the server's answers to matching requests.
func (p *Proxy) Rewrite(match Match, edit func(answer string) string) (stop func()) {
	return p.Intercept(func(w http.ResponseWriter, r Request, forward func(http.ResponseWriter)) bool {
		if !match(r) {
			return false
		}
		answer := httptest.NewRecorder()
		forward(answer)
		answer.Body = bytes.NewBufferString(edit(answer.Body.String()))
		answer.Header().Del("Content-Length")
		replay(w, answer)
		return true
	})
}

func replay(w http.ResponseWriter, answer *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

// Hang never answers matching requests.
func (p *Proxy) Hang(match Match) (stop func()) {
	return p.Intercept(func(_ http.ResponseWriter, r Request, _ func(http.ResponseWriter)) bool {
		if !match(r) {
			return false
		}
		<-p.closed
		return true
	})
}

// FailOnce answers a share of the requests with 503, but no method and URI twice.
// It returns a function that counts the failures so far.
func (p *Proxy) FailOnce(share float64) (failures func() int) {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 2))
	failed := map[string]bool{}
	p.Refuse(func(r Request) bool {
		mu.Lock()
		defer mu.Unlock()
		key := r.Method + " " + r.URI
		if failed[key] || random.Float64() >= share {
			return false
		}
		failed[key] = true
		return true
	}, http.StatusServiceUnavailable, "")
	return func() int {
		mu.Lock()
		defer mu.Unlock()
		return len(failed)
	}
}
