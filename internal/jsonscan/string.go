package jsonscan

import (
	"encoding/json"
	"math/bits"
)

// Most of a state is strings, so they are scanned eight bytes at a time.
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

// SkipString passes the string that starts here, and reports whether it has escapes.
func (s *Scanner) SkipString() (escaped bool) {
	for rest := s.Text[s.Pos+1:]; len(rest) >= 8; rest = rest[8:] {
		w := word(rest)
		// Subtracting borrows only at a match, so the lowest bit that is set is exact.
		quotes := (w ^ eachByte*'"') - eachByte
		stops := (quotes | ((w ^ eachByte*'\\') - eachByte) | (w - eachByte*' ')) &^ w & highBits
		if stops == 0 {
			continue
		}
		s.Pos = len(s.Text) - len(rest) + bits.TrailingZeros64(stops)/8
		if stops&-stops&quotes == 0 {
			return s.finishString()
		}
		s.Pos++
		return false
	}
	s.Pos++
	return s.finishString()
}

// finishString passes the rest of a string, from a place that is not inside an escape.
func (s *Scanner) finishString() (escaped bool) {
	for s.Err == nil {
		switch c := s.peek(); {
		case c < ' ':
			s.unexpected()
		case c == '"':
			s.Pos++
			return escaped
		case c == '\\':
			escaped = true
			s.Pos++
			s.escape()
			s.skipEscapedQuotes()
		default:
			s.Pos++
		}
	}
	return false
}

// skipEscapedQuotes passes plain text and \" alike, which is what a policy document inside a string is made of.
func (s *Scanner) skipEscapedQuotes() {
	const lowBits = eachByte * 0x7f
	rest, pending := s.Text[s.Pos:], uint64(0)
	for ; len(rest) >= 8; rest = rest[8:] {
		w := word(rest)
		low, ascii := w&lowBits, ^w&highBits
		quotes := ascii &^ ((low ^ eachByte*'"') + lowBits)
		backslashes := ascii &^ ((low ^ eachByte*'\\') + lowBits)
		controls := ascii &^ (low + eachByte*(0x80-' '))
		escaped := backslashes<<8 | pending
		if stops := (quotes ^ escaped) | controls; stops != 0 {
			s.Pos = len(s.Text) - len(rest) + bits.TrailingZeros64(stops)/8
			if stops&-stops&escaped != 0 {
				s.Pos-- // Back to the backslash of another kind of escape.
			}
			return
		}
		pending = backslashes >> 56
	}
	if s.Pos = len(s.Text) - len(rest); pending != 0 {
		s.Pos--
	}
}

func (s *Scanner) escape() {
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
func (s *Scanner) string() string {
	start := s.Pos
	escaped := s.SkipString()
	switch {
	case s.Err != nil:
		return ""
	case escaped:
		var value string
		_ = json.Unmarshal([]byte(s.Text[start:s.Pos]), &value) // Just validated.
		return value
	}
	return s.Text[start+1 : s.Pos-1]
}
