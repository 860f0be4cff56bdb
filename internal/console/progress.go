// Package console talks to the person at a terminal: progress, and the questions of a repair.
package console

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"stateguard/internal/text"
)

// How long a sweep may be silent. A log gets a line each time, and a terminal redraws one.
const (
	terminalInterval = 300 * time.Millisecond
	logInterval      = 10 * time.Second
)

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) //nolint:gosec // A descriptor fits.
}

func isSmartTerminal(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("TERM") != "dumb" && enableEscapes(w)
}

// HasColour reports whether w is a terminal whose user has not turned colour off.
func HasColour(w io.Writer) bool { return os.Getenv("NO_COLOR") == "" && isSmartTerminal(w) }

// Progress tells of long work, and is silent about short work. It is safe for concurrent use.
type Progress struct {
	out      io.Writer
	terminal bool

	mutex         sync.Mutex
	counted       time.Time
	drawn, asking bool
}

// NewProgress writes to out.
func NewProgress(out io.Writer) *Progress {
	return &Progress{out: out, terminal: isSmartTerminal(out), counted: time.Now()}
}

// Say tells what a stack is waiting for. It says nothing while the operator is being asked.
func (p *Progress) Say(stack, message string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.asking {
		p.erase()
		fmt.Fprintln(p.out, text.Printable(stack+": "+message))
	}
}

// Count tells how far a sweep has come.
func (p *Progress) Count(done, total int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	interval := logInterval
	if p.terminal {
		interval = terminalInterval
	}
	if done == total || p.asking || time.Since(p.counted) < interval {
		return
	}
	p.erase()
	p.counted, p.drawn = time.Now(), p.terminal
	if fmt.Fprintf(p.out, "%d of %d stacks", done, total); !p.terminal {
		fmt.Fprintln(p.out)
	}
}

// Close leaves the terminal's line empty.
func (p *Progress) Close() { p.hush(false) }

func (p *Progress) hush(asking bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.erase()
	p.asking = asking
}

func (p *Progress) erase() {
	if p.drawn {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.drawn = false
	}
}
