package checkpoint

import "strings"

// operation reads a pending entry. One of the wrong shape is kept as malformed, since removing it mends the state.
func (p *parser) operation(gap string) {
	var op Operation
	start, earlier := p.Pos, p.Misshapen
	p.members(func(name string) bool {
		switch name {
		case "type":
			op.Type = p.StringValue()
		case "resource":
			p.resource(&op.Resource)
		default:
			return false
		}
		return true
	})
	if earlier == "" && p.Misshapen != "" {
		op.Type, p.Misshapen = "", ""
	}
	op.element = element{raw: p.Text[start:p.Pos], gap: gap}
	op.Resource.element.edited = true // Its indentation is not that of a resource.
	p.doc.Pending = append(p.doc.Pending, op)
}

func (p *parser) resource(r *Resource) {
	start := p.Pos
	for more := p.OpenObject(); more; more = p.Next('}') {
		if name := p.Key(); !p.resourceMember(r, name) && !p.resourceMember(r, strings.ToLower(name)) {
			p.Skip()
		}
	}
	r.element.raw = p.Text[start:p.Pos]
}

// resourceMember also lists Pulumi's own spellings, so that the usual case needs no folding.
func (p *parser) resourceMember(r *Resource, name string) bool {
	switch name {
	case "urn":
		r.URN = p.StringValue()
	case "type":
		r.Type = p.StringValue()
	case "id":
		r.ID = p.StringValue()
	case "parent":
		r.Parent = p.StringValue()
	case "provider":
		r.Provider = p.StringValue()
	case "deletedwith":
		r.DeletedWith = p.StringValue()
	case "custom":
		r.Custom = p.BoolValue()
	case "delete":
		r.Delete = p.BoolValue()
	case "external":
		r.External = p.BoolValue()
	case "pendingreplacement":
		r.PendingReplacement = p.BoolValue()
	case "dependencies":
		r.Dependencies = p.stringList(len(p.urns))
	case "replacewith":
		r.ReplaceWith = p.stringList(len(p.urns))
	case "propertyDependencies", "propertydependencies":
		start := len(p.urns)
		for more := p.OpenObject(); more; more = p.Next('}') {
			p.Key()
			r.PropertyDependencies = p.stringList(start)
		}
	case "inputs", "outputs":
		if p.Is('{', "an object") {
			p.Skip()
		}
	case "protect", "taint", "retainondelete":
		p.BoolValue()
	case "created", "modified", "sourcePosition", "importid":
		if p.Is('"', "a string") {
			p.SkipString()
		}
	default:
		return false
	}
	return true
}
