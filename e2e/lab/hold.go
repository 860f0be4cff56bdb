package lab

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
)

// A Hold stops the first request that matches, so that a test can act at that exact moment.
type Hold struct {
	reached, released, served chan struct{}
	// Release lets the request go on. Without it, the request goes no further.
	Release func()
}

// Reached is closed once the request is held.
func (h *Hold) Reached() <-chan struct{} { return h.reached }

// Served is closed once the server has carried the request out.
func (h *Hold) Served() <-chan struct{} { return h.served }

// HoldBefore holds a request before the server sees it.
func (p *Proxy) HoldBefore(match Match) *Hold { return p.hold(match, false) }

// HoldAfter lets the server carry a request out, and holds the answer.
func (p *Proxy) HoldAfter(match Match) *Hold { return p.hold(match, true) }

func (p *Proxy) hold(match Match, after bool) *Hold {
	h := &Hold{reached: make(chan struct{}), released: make(chan struct{}), served: make(chan struct{})}
	h.Release = sync.OnceFunc(func() { close(h.released) })
	var taken atomic.Bool
	p.Intercept(func(w http.ResponseWriter, r Request, forward func(http.ResponseWriter)) bool {
		if !match(r) || taken.Swap(true) {
			return false
		}
		answer := httptest.NewRecorder()
		serve := sync.OnceFunc(func() {
			forward(answer)
			close(h.served)
		})
		if after {
			serve()
		}
		close(h.reached)
		select {
		case <-h.released:
		case <-p.closed:
			return true
		}
		serve()
		replay(w, answer)
		return true
	})
	return h
}
