package checkpoint

import (
	"encoding/json"
	"math/bits"
)

// Most of a checkpoint is strings, so they are scanned eight bytes at a time.
const (
	eachByte = 0x0101010101010101
	highBits = eachByte * 0x80
)

// word loads eight bytes; the compiler makes it one instruction.
func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// skipString passes the string that starts here, and reports whether it has escapes.
func (s *scanner) skipString() (escaped bool) {
	for rest := s.text[s.pos+1:]; len(rest) >= 8; rest = rest[8:] {
		w := word(rest)
		// Subtracting borrows only at a match, so the lowest bit that is set is exact.
		quotes := (w ^ eachByte*'"') - eachByte
		stops := (quotes | ((w ^ eachByte*'\\') - eachByte) | (w - eachByte*' ')) &^ w & highBits
		if stops == 0 {
			continue
		}
		s.pos = len(s.text) - len(rest) + bits.TrailingZeros64(stops)/8
		if stops&-stops&quotes == 0 {
			return s.finishString()
		}
		s.pos++
		return false
	}
	s.pos++
	return s.finishString()
}

// finishString passes the rest of a string, from a place that is not inside an escape.
func (s *scanner) finishString() (escaped bool) {
	for s.err == nil {
		switch c := s.peek(); {
		case c < ' ':
			s.unexpected()
		case c == '"':
			s.pos++
			return escaped
		case c == '\\':
			escaped = true
			s.pos++
			s.escape()
			s.skipEscapedQuotes()
		default:
			s.pos++
		}
	}
	return false
}

// skipEscapedQuotes passes plain text and \" alike, which is what a policy document inside a string is made of.
func (s *scanner) skipEscapedQuotes() {
	const lowBits = eachByte * 0x7f
	rest, pending := s.text[s.pos:], uint64(0)
	for ; len(rest) >= 8; rest = rest[8:] {
		w := word(rest)
		low, ascii := w&lowBits, ^w&highBits
		quotes := ascii &^ ((low ^ eachByte*'"') + lowBits)
		backslashes := ascii &^ ((low ^ eachByte*'\\') + lowBits)
		controls := ascii &^ (low + eachByte*(0x80-' '))
		escaped := backslashes<<8 | pending
		if stops := (quotes ^ escaped) | controls; stops != 0 {
			s.pos = len(s.text) - len(rest) + bits.TrailingZeros64(stops)/8
			if stops&-stops&escaped != 0 {
				s.pos-- // Back to the backslash of another kind of escape.
			}
			return
		}
		pending = backslashes >> 56
	}
	if s.pos = len(s.text) - len(rest); pending != 0 {
		s.pos--
	}
}

func (s *scanner) escape() {
	if s.accept(`"\/bfnrt`) {
		return
	}
	const hex = "0123456789abcdefABCDEF"
	for _, allowed := range [...]string{"u", hex, hex, hex, hex} {
		if !s.accept(allowed) {
			s.unexpected()
		}
	}
}

// string returns the value of the string that starts here, without copying it unless it has escapes.
func (s *scanner) string() string {
	start := s.pos
	escaped := s.skipString()
	switch {
	case s.err != nil:
		return ""
	case escaped:
		var value string
		_ = json.Unmarshal([]byte(s.text[start:s.pos]), &value) // Just validated.
		return value
	}
	return s.text[start+1 : s.pos-1]
}
