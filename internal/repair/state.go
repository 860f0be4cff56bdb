package repair

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"stateguard/backends"
	"stateguard/checkpoint"
	"stateguard/internal/receipt"
)

const (
	// compressionRatio is a usual one, for the memory budget.
	compressionRatio = 15
	// largestReused keeps one huge stack from pinning its memory for the rest of a sweep.
	largestReused = 16 << 20
)

// A scratch is the memory that reading one checkpoint takes.
type scratch struct {
	buffer []byte
	parser checkpoint.Parser
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// A state is the stored bytes of a checkpoint. Whatever outlives the task must be copied out of it.
type state struct {
	object backends.Object
	data   []byte
	// needsPlugins is set once a pending entry is seen that only a provider can settle.
	needsPlugins bool

	scratch  *scratch
	reserved int64
	parsed   *checkpoint.Document
	// content hashes data, once. It must have returned before data is overwritten or reused.
	content        func() receipt.Content
	hashing, spent bool
}

func (s *state) parse() (doc *checkpoint.Document, err error) {
	if s.parsed == nil {
		s.parsed, err = s.scratch.parser.Parse(s.data)
	}
	return s.parsed, err
}

// take returns the document for editing.
func (s *state) take() (*checkpoint.Document, error) {
	doc, err := s.parse()
	s.parsed = nil
	return doc, err
}

// hashAhead has the hash ready for a receipt, and spares a large repair that wait.
func (s *state) hashAhead() {
	if !s.hashing {
		s.hashing = true
		go s.content()
	}
}

// encode spends the state's memory on its successor.
func (s *state) encode(doc *checkpoint.Document) ([]byte, error) {
	s.content()
	s.spent = true
	return doc.Overwrite()
}

func (t *task) checkpoints() backends.CheckpointStack {
	stack, _ := t.Stack.(backends.CheckpointStack)
	return stack
}

func (t *task) holds(object backends.Object) bool {
	return t.state != nil && !t.state.spent && t.state.object.Key == object.Key && t.state.object.Version == object.Version
}

// load reads that very version of the state, unless the task already holds it.
func (t *task) load(ctx context.Context, object backends.Object) (*state, error) {
	if t.holds(object) {
		return t.state, nil
	}
	t.forgetState()
	s := &state{reserved: min(weight(object), memoryBudget)}
	if err := t.engine.memory.Acquire(ctx, s.reserved); err != nil {
		return nil, err
	}
	s.content = sync.OnceValue(func() receipt.Content { return receipt.Identify(s.data) })
	s.scratch, _ = scratches.Get().(*scratch)
	if int64(cap(s.scratch.buffer)) < object.Size && object.Size <= checkpoint.MaxSize {
		s.scratch.buffer = make([]byte, object.Size+object.Size/checkpoint.Headroom)
	}
	t.state = s

	var err error
	s.data, s.object, err = backends.ReadInto(ctx, t.checkpoints().Store(), object, checkpoint.MaxSize, s.scratch.buffer)
	if errors.Is(err, backends.ErrNotFound) || err == nil && s.object.Version != object.Version {
		err = fmt.Errorf("the state was %w", backends.ErrChanged)
	}
	if err != nil {
		t.forgetState()
		return nil, err
	}
	return s, nil
}

func weight(object backends.Object) int64 {
	if checkpoint.CompressionOfName(object.Key) != checkpoint.Plain {
		return object.Size * compressionRatio
	}
	return object.Size
}

func (t *task) forgetState() {
	if t.state == nil {
		return
	}
	if t.state.hashing {
		t.state.content()
	}
	if t.state.reserved < largestReused {
		scratches.Put(t.state.scratch)
	}
	t.engine.memory.Release(t.state.reserved)
	t.state = nil
}

// readCopy parses an object other than the state, in memory of its own.
func readCopy(ctx context.Context, store backends.Store, object backends.Object) (*checkpoint.Document, error) {
	data, _, err := backends.ReadInto(ctx, store, object, checkpoint.MaxSize, nil)
	if err != nil {
		return nil, err
	}
	return checkpoint.Parse(data)
}

// unreadable names the damage behind an error of [checkpoint.Parse], and is empty for any other error.
func unreadable(err error) (kind string) {
	switch {
	case errors.Is(err, checkpoint.ErrEmpty):
		return "empty"
	case errors.Is(err, checkpoint.ErrTruncated):
		return "truncated"
	case errors.Is(err, checkpoint.ErrSyntax):
		return "not-json"
	case errors.Is(err, checkpoint.ErrShape):
		return kindNotCheckpoint
	}
	return ""
}
