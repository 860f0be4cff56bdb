package checkpoint

import "strings"

// operation reads a pending entry. One of the wrong shape is kept as malformed, since removing it mends the state.
func (p *parser) operation(gap string) {
	var op Operation
	start, earlier := p.pos, p.misshapen
	p.members(func(name string) bool {
		switch name {
		case "type":
			op.Type = p.stringValue()
		case "resource":
			p.resource(&op.Resource)
		default:
			return false
		}
		return true
	})
	if earlier == nil && p.misshapen != nil {
		op.Type, p.misshapen = "", nil
	}
	op.element = element{raw: p.text[start:p.pos], gap: gap}
	op.Resource.element.edited = true // Its indentation is not that of a resource.
	p.doc.Pending = append(p.doc.Pending, op)
}

func (p *parser) resource(r *Resource) {
	start := p.pos
	for more := p.openObject(); more; more = p.next('}') {
		if name := p.key(); !p.resourceMember(r, name) && !p.resourceMember(r, strings.ToLower(name)) {
			p.skip()
		}
	}
	r.element.raw = p.text[start:p.pos]
}

// resourceMember also lists Pulumi's own spellings, so that the usual case needs no folding.
func (p *parser) resourceMember(r *Resource, name string) bool {
	switch name {
	case "urn":
		r.URN = p.stringValue()
	case "type":
		r.Type = p.stringValue()
	case "id":
		r.ID = p.stringValue()
	case "parent":
		r.Parent = p.stringValue()
	case "provider":
		r.Provider = p.stringValue()
	case "deletedwith":
		r.DeletedWith = p.stringValue()
	case "custom":
		r.Custom = p.boolValue()
	case "delete":
		r.Delete = p.boolValue()
	case "external":
		r.External = p.boolValue()
	case "pendingreplacement":
		r.PendingReplacement = p.boolValue()
	case "dependencies":
		r.Dependencies = p.stringList(len(p.urns))
	case "replacewith":
		r.ReplaceWith = p.stringList(len(p.urns))
	case "propertyDependencies", "propertydependencies":
		start := len(p.urns)
		for more := p.openObject(); more; more = p.next('}') {
			p.key()
			r.PropertyDependencies = p.stringList(start)
		}
	case "inputs", "outputs":
		if p.is('{', "an object") {
			p.skip()
		}
	case "protect", "taint", "retainondelete":
		p.boolValue()
	case "created", "modified", "sourcePosition", "importid":
		if p.is('"', "a string") {
			p.skipString()
		}
	default:
		return false
	}
	return true
}
