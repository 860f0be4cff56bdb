package checkpoint

import (
	"cmp"
	"fmt"
	"strings"
)

// A parser decodes the parts of a document that stateguard uses. It matches names
// in any letter case and takes null for any value, as Pulumi's decoder does.
type parser struct {
	scanner
	doc *Document
	// urns backs every resource's lists, which saves an allocation for each.
	urns      []string
	misshapen error
}

func (p *parser) failure() error { return cmp.Or(p.err, p.misshapen) }

func (p *parser) complain(format string, args ...any) {
	if p.misshapen == nil {
		p.misshapen = fmt.Errorf("%w: %s", ErrShape, fmt.Sprintf(format, args...))
	}
}

// is reports whether the next value opens with one of the given bytes. If not, it passes the value.
func (p *parser) is(opening byte, kind string) bool {
	next := p.peek()
	if next == opening || opening == 't' && next == 'f' {
		return true
	}
	if next != 'n' && p.misshapen == nil {
		p.complain("expected %s at %s", kind, p.where())
	}
	p.skip()
	return false
}

func (p *parser) openObject() bool { return p.is('{', "an object") && p.open('}') }

func (p *parser) openArray() bool { return p.is('[', "an array") && p.open(']') }

func (p *parser) stringValue() string {
	if p.is('"', "a string") {
		return p.string()
	}
	return ""
}

func (p *parser) boolValue() bool { return p.is('t', "true or false") && p.raw() == "true" }

// stringList appends an array's strings to p.urns, and returns everything from index start on.
func (p *parser) stringList(start int) []string {
	for more := p.openArray(); more; more = p.next(']') {
		p.urns = append(p.urns, p.stringValue())
	}
	return p.urns[start:len(p.urns):len(p.urns)]
}

// members walks an object and records where its members lie. It gives each lower-case name to
// visit, which either reads the value and returns true, or returns false to have it passed.
func (p *parser) members(visit func(name string) bool) object {
	result := object{start: p.pos}
	seen := map[string]bool{}
	for more := p.openObject(); more; more = p.next('}') {
		m := member{start: p.pos}
		m.name = strings.ToLower(p.key())
		m.valueStart = p.pos
		switch {
		case !visit(m.name):
			p.skip()
		case seen[m.name]:
			p.complain("%q appears twice in one object", m.name)
		default:
			seen[m.name] = true
		}
		m.end = p.pos
		result.members = append(result.members, m)
	}
	return result
}

// items walks an array, and gives visit the text that separates each item from the one before.
func (p *parser) items(visit func(gap string)) list {
	var result list
	previousEnd := p.pos + 1
	for more := p.openArray(); more; more = p.next(']') {
		gap := p.text[min(previousEnd, p.pos):p.pos]
		if result.count++; result.count == 1 {
			result.opening, gap = gap, ""
		}
		visit(gap)
		previousEnd = p.pos
	}
	if result.count > 0 && p.err == nil {
		result.closing = p.text[previousEnd : p.pos-1]
	}
	return result
}
