package checkpoint

import (
	"fmt"
	"math/bits"
	"strings"
)

// A scanner validates JSON as it walks it, and accepts what encoding/json accepts.
// It exists because a sweep spends its time here: validating and then querying reads every byte several times.
// After an error it is at the end of the text, so every loop ends by itself.
type scanner struct {
	text  string
	pos   int
	depth int
	err   error
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.pos = len(s.text)
}

func (s *scanner) unexpected() {
	if s.pos >= len(s.text) {
		s.fail(fmt.Errorf("%w, after %d bytes", ErrTruncated, len(s.text)))
	} else {
		s.fail(fmt.Errorf("%w: %s", ErrSyntax, s.where()))
	}
}

func (s *scanner) where() string {
	before := s.text[:s.pos]
	return fmt.Sprintf("line %d, column %d", strings.Count(before, "\n")+1, s.pos-strings.LastIndexByte(before, '\n'))
}

// peek returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	if s.pos < len(s.text) {
		return s.text[s.pos]
	}
	return 0
}

func (s *scanner) space() {
	if s.peek() <= ' ' {
		s.longSpace()
	}
}

func (s *scanner) longSpace() {
	text, i := s.text, s.pos
	for i < len(text) {
		if c := text[i]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			break
		}
		for i++; i+8 <= len(text); i += 8 {
			if other := word(text[i:]) ^ (eachByte * ' '); other != 0 {
				i += bits.TrailingZeros64(other) / 8
				break
			}
		}
	}
	s.pos = i
}

func (s *scanner) end() {
	if s.space(); s.pos < len(s.text) {
		s.unexpected()
	}
}

func (s *scanner) accept(allowed string) bool {
	ok := strings.IndexByte(allowed, s.peek()) >= 0
	if ok {
		s.pos++
	}
	return ok
}

func (s *scanner) digits() {
	start := s.pos
	for s.peek()-'0' <= 9 {
		s.pos++
	}
	if s.pos == start {
		s.unexpected()
	}
}

func (s *scanner) number() {
	s.accept("-")
	if !s.accept("0") {
		s.digits()
	}
	if s.accept(".") {
		s.digits()
	}
	if s.accept("eE") {
		s.accept("+-")
		s.digits()
	}
}

func (s *scanner) literal(want string) {
	for i := range len(want) {
		if s.peek() != want[i] {
			s.unexpected()
			return
		}
		s.pos++
	}
}

// open enters the object or array that starts here, and reports whether it has a first item.
func (s *scanner) open(closer byte) bool {
	if s.depth++; s.depth > MaxDepth {
		s.fail(fmt.Errorf("%w: it nests more than %d deep at %s", ErrLimit, MaxDepth, s.where()))
		return false
	}
	s.pos++
	s.space()
	return !s.close(closer)
}

func (s *scanner) close(closer byte) bool {
	if s.peek() != closer {
		return false
	}
	s.pos++
	s.depth--
	return true
}

// next follows an item, and reports whether there is another.
func (s *scanner) next(closer byte) bool {
	if s.space(); s.peek() == ',' {
		s.pos++
		s.space()
		return true
	}
	if !s.close(closer) {
		s.unexpected()
	}
	return false
}

// key returns a member's name, and stops at its value.
func (s *scanner) key() string {
	if s.peek() != '"' {
		s.unexpected()
		return ""
	}
	name := s.string()
	s.colon()
	return name
}

func (s *scanner) colon() {
	if s.space(); s.peek() != ':' {
		s.unexpected()
		return
	}
	s.pos++
	s.space()
}

// skip passes the value that starts here.
func (s *scanner) skip() {
	switch s.peek() {
	case '"':
		s.skipString()
	case '{':
		for more := s.open('}'); more; more = s.next('}') {
			if s.peek() != '"' {
				s.unexpected()
				return
			}
			s.skipString()
			s.colon()
			s.skip()
		}
	case '[':
		for more := s.open(']'); more; more = s.next(']') {
			s.skip()
		}
	case 't':
		s.literal("true")
	case 'f':
		s.literal("false")
	case 'n':
		s.literal("null")
	default:
		s.number()
	}
}

// raw passes the value that starts here, and returns its text.
func (s *scanner) raw() string {
	start := s.pos
	s.skip()
	return s.text[start:s.pos]
}
