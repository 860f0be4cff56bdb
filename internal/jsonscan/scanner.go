// Package jsonscan validates JSON as it walks it, and accepts what encoding/json accepts.
// It exists because a sweep spends its time here: validating and then querying reads every byte several times.
package jsonscan

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"
)

// MaxDepth is the deepest nesting that is read.
const MaxDepth = 1000

// What [Scanner.Err] wraps. No message quotes the text, which may hold secrets.
var (
	ErrTruncated = errors.New("the file ends before the document does")
	ErrSyntax    = errors.New("the file is not valid JSON")
	ErrLimit     = errors.New("the document is past a limit")
)

// A Scanner walks Text from Pos. After an error it is at the end, so every loop ends by itself.
type Scanner struct {
	Text string
	Pos  int
	Err  error
	// Misshapen is the first complaint about a value that is valid JSON, but not what was expected.
	Misshapen string

	depth int
}

func (s *Scanner) fail(err error) {
	if s.Err == nil {
		s.Err = err
	}
	s.Pos = len(s.Text)
}

func (s *Scanner) unexpected() {
	if s.Pos >= len(s.Text) {
		s.fail(fmt.Errorf("%w, after %d bytes", ErrTruncated, len(s.Text)))
	} else {
		s.fail(fmt.Errorf("%w: %s", ErrSyntax, s.where()))
	}
}

func (s *Scanner) where() string {
	before := s.Text[:s.Pos]
	return fmt.Sprintf("line %d, column %d", strings.Count(before, "\n")+1, s.Pos-strings.LastIndexByte(before, '\n'))
}

// peek returns the next byte, or 0 at the end.
func (s *Scanner) peek() byte {
	if s.Pos < len(s.Text) {
		return s.Text[s.Pos]
	}
	return 0
}

// Space passes white space.
func (s *Scanner) Space() {
	if s.peek() <= ' ' {
		s.longSpace()
	}
}

func (s *Scanner) longSpace() {
	text, i := s.Text, s.Pos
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
	s.Pos = i
}

// End fails if anything but white space is left.
func (s *Scanner) End() {
	if s.Space(); s.Pos < len(s.Text) {
		s.unexpected()
	}
}

func (s *Scanner) accept(allowed string) bool {
	ok := strings.IndexByte(allowed, s.peek()) >= 0
	if ok {
		s.Pos++
	}
	return ok
}

func (s *Scanner) digits() {
	start := s.Pos
	for s.peek()-'0' <= 9 {
		s.Pos++
	}
	if s.Pos == start {
		s.unexpected()
	}
}

func (s *Scanner) number() {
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

func (s *Scanner) literal(want string) {
	for i := range len(want) {
		if s.peek() != want[i] {
			s.unexpected()
			return
		}
		s.Pos++
	}
}

// open enters the object or array that starts here, and reports whether it has a first item.
func (s *Scanner) open(closer byte) bool {
	if s.depth++; s.depth > MaxDepth {
		s.fail(fmt.Errorf("%w: it nests more than %d deep at %s", ErrLimit, MaxDepth, s.where()))
		return false
	}
	s.Pos++
	s.Space()
	return !s.close(closer)
}

func (s *Scanner) close(closer byte) bool {
	if s.peek() != closer {
		return false
	}
	s.Pos++
	s.depth--
	return true
}

// Next follows an item, and reports whether there is another.
func (s *Scanner) Next(closer byte) bool {
	if s.Space(); s.peek() == ',' {
		s.Pos++
		s.Space()
		return true
	}
	if !s.close(closer) {
		s.unexpected()
	}
	return false
}

// Key returns a member's name, and stops at its value.
func (s *Scanner) Key() string {
	if s.peek() != '"' {
		s.unexpected()
		return ""
	}
	name := s.string()
	s.colon()
	return name
}

func (s *Scanner) colon() {
	if s.Space(); s.peek() != ':' {
		s.unexpected()
		return
	}
	s.Pos++
	s.Space()
}

// Skip passes the value that starts here.
func (s *Scanner) Skip() {
	switch s.peek() {
	case '"':
		s.SkipString()
	case '{':
		for more := s.open('}'); more; more = s.Next('}') {
			if s.peek() != '"' {
				s.unexpected()
				return
			}
			s.SkipString()
			s.colon()
			s.Skip()
		}
	case '[':
		for more := s.open(']'); more; more = s.Next(']') {
			s.Skip()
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

// Raw passes the value that starts here, and returns its text.
func (s *Scanner) Raw() string {
	start := s.Pos
	s.Skip()
	return s.Text[start:s.Pos]
}
