package checkpoint

import (
	"fmt"
	"strings"

	"stateguard/internal/jsonscan"
)

// A parser decodes the parts of a document that stateguard uses. It matches names
// in any letter case and takes null for any value, as Pulumi's decoder does.
type parser struct {
	jsonscan.Scanner
	doc *Document
	// urns backs every resource's lists, which saves an allocation for each.
	urns []string
}

func (p *parser) shapeError() error {
	if p.Misshapen == "" {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrShape, p.Misshapen)
}

// stringList appends an array's strings to p.urns, and returns everything from index start on.
func (p *parser) stringList(start int) []string {
	for more := p.OpenArray(); more; more = p.Next(']') {
		p.urns = append(p.urns, p.StringValue())
	}
	return p.urns[start:len(p.urns):len(p.urns)]
}

// members walks an object and records where its members lie. It gives each lower-case name to
// visit, which either reads the value and returns true, or returns false to have it passed.
func (p *parser) members(visit func(name string) bool) object {
	result := object{start: p.Pos}
	seen := map[string]bool{}
	for more := p.OpenObject(); more; more = p.Next('}') {
		m := member{start: p.Pos}
		m.name = strings.ToLower(p.Key())
		m.valueStart = p.Pos
		switch {
		case !visit(m.name):
			p.Skip()
		case seen[m.name]:
			p.Complain(fmt.Sprintf("%q appears twice in one object", m.name))
		default:
			seen[m.name] = true
		}
		m.end = p.Pos
		result.members = append(result.members, m)
	}
	return result
}

// items walks an array, and gives visit the text that separates each item from the one before.
func (p *parser) items(visit func(gap string)) list {
	var result list
	previousEnd := p.Pos + 1
	for more := p.OpenArray(); more; more = p.Next(']') {
		gap := p.Text[min(previousEnd, p.Pos):p.Pos]
		if result.count++; result.count == 1 {
			result.opening, gap = gap, ""
		}
		visit(gap)
		previousEnd = p.Pos
	}
	if result.count > 0 && p.Err == nil {
		result.closing = p.Text[previousEnd : p.Pos-1]
	}
	return result
}
