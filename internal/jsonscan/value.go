package jsonscan

// Complain notes what is wrong with the shape, unless something already is.
func (s *Scanner) Complain(complaint string) {
	if s.Misshapen == "" {
		s.Misshapen = complaint
	}
}

// Is reports whether the next value opens with the given byte. If not, it passes the value,
// and complains unless that is null.
func (s *Scanner) Is(opening byte, kind string) bool {
	next := s.peek()
	if next == opening || opening == 't' && next == 'f' {
		return true
	}
	if next != 'n' && s.Misshapen == "" {
		s.Complain("expected " + kind + " at " + s.where())
	}
	s.Skip()
	return false
}

// OpenObject enters an object, and reports whether it has a first member.
func (s *Scanner) OpenObject() bool { return s.Is('{', "an object") && s.open('}') }

// OpenArray enters an array, and reports whether it has a first item.
func (s *Scanner) OpenArray() bool { return s.Is('[', "an array") && s.open(']') }

// StringValue reads a string. It points into Text unless it has escapes.
func (s *Scanner) StringValue() string {
	if s.Is('"', "a string") {
		return s.string()
	}
	return ""
}

// BoolValue reads true or false.
func (s *Scanner) BoolValue() bool { return s.Is('t', "true or false") && s.Raw() == "true" }
