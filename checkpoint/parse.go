package checkpoint

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"stateguard/internal/text"
)

// Parse reads a checkpoint or an export: plain, gzip or zstd, in UTF-8 or with a byte order mark.
// The document points into data, which must not change while it is in use.
func Parse(data []byte) (*Document, error) {
	return new(Parser).Parse(data)
}

// A Parser parses documents one after another and reuses its memory, for sweeps.
// Each call to Parse invalidates the previous document.
type Parser struct {
	plain     []byte
	resources []Resource
	urns      []string
}

// Parse is like the function [Parse].
func (reused *Parser) Parse(data []byte) (*Document, error) {
	doc := &Document{Compression: compressionOf(data), Resources: reused.resources[:0]}
	var err error
	if doc.Compression != Plain {
		if data, err = doc.Compression.decompress(data, reused.plain); err != nil {
			return nil, err
		}
		reused.plain = data
	}
	if len(data) > MaxSize {
		return nil, errTooLarge
	}
	// Decoding copies, and text that opens with a brace has no mark to decode by.
	if !bytes.HasPrefix(data, []byte("{")) {
		original := data
		if data, err = text.Decode(data); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrSyntax, err)
		}
		doc.Transcoded = !bytes.Equal(data, original)
	}
	doc.source.bytes = data
	doc.source.text = unsafe.String(unsafe.SliceData(data), len(data)) //nolint:gosec // A copy would double the memory.

	p := parser{scanner: scanner{text: doc.source.text}, doc: doc, urns: reused.urns[:0]}
	if p.space(); p.pos == len(p.text) {
		return nil, ErrEmpty
	}
	p.envelope()
	p.end()
	reused.resources, reused.urns = doc.Resources, p.urns
	// A newer schema may have another shape, so that comes before a complaint about the shape.
	if err := cmp.Or(p.err, doc.understood(), p.misshapen); err != nil {
		return nil, err
	}
	assignKeys(doc.Pending)
	return doc, nil
}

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

func (p *parser) envelope() {
	doc, bodies := p.doc, 0
	doc.source.envelope = p.members(func(name string) bool {
		switch name {
		case "version":
			raw := p.raw()
			var err error
			if doc.Version, err = strconv.Atoi(raw); err != nil && raw != "null" {
				p.complain("its version is not a whole number")
			}
		case "features":
			doc.Features = p.stringList(len(p.urns))
		case "checkpoint":
			bodies++
			p.members(p.checkpointMember)
		case "deployment":
			bodies++
			doc.Export = true
			p.deployment()
		case "latest": // The oldest checkpoints have no envelope.
			bodies++
			return p.checkpointMember(name)
		default:
			return p.checkpointMember(name)
		}
		return true
	})
	if bodies > 1 || bodies == 0 && (doc.Stack == "" || doc.Version != 0) {
		p.complain(`it needs exactly one of "checkpoint" and "deployment"`)
	}
	doc.source.version, doc.source.features = doc.Version, doc.Features
}

func (p *parser) checkpointMember(name string) bool {
	switch name {
	case "stack":
		p.doc.Stack = p.stringValue()
	case "latest":
		p.deployment()
	default:
		return false
	}
	return true
}

func (p *parser) deployment() {
	doc := p.doc
	doc.source.deployment = p.members(func(name string) bool {
		switch name {
		case "manifest":
			p.members(p.manifestMember)
		case "secrets_providers":
			p.members(p.secretsMember)
		case resourcesMember:
			doc.source.resources = p.items(func(gap string) {
				p.makeRoom()
				doc.Resources = append(doc.Resources, Resource{})
				r := &doc.Resources[len(doc.Resources)-1]
				p.resource(r)
				r.element.gap = gap
			})
		case pendingMember:
			doc.source.pending = p.items(p.operation)
		case "snippets":
			p.items(func(string) { p.snippet() })
		default:
			return false
		}
		return true
	})
}

// makeRoom sizes the list by the text that is left, which spares a large state many copies of it.
func (p *parser) makeRoom() {
	const sample = 256
	if n := len(p.doc.Resources); n >= sample && n == cap(p.doc.Resources) {
		p.doc.Resources = slices.Grow(p.doc.Resources, min((len(p.text)-p.pos)/(p.pos/n)+n/8, 16*n))
	}
}

func (p *parser) manifestMember(name string) bool {
	switch manifest := &p.doc.Manifest; name {
	case "time":
		manifest.Time, _ = time.Parse(time.RFC3339, p.stringValue()) // Only ever a hint.
	case "magic":
		manifest.Magic = p.stringValue()
	case "version":
		manifest.Version = p.stringValue()
	default:
		return false
	}
	return true
}

func (p *parser) secretsMember(name string) bool {
	switch name {
	case "type":
		p.doc.Secrets.Type = p.stringValue()
	case "state":
		p.doc.Secrets.State = p.raw()
	default:
		return false
	}
	return true
}

func (p *parser) snippet() {
	var id string
	p.members(func(name string) bool {
		if name == "uuid" {
			id = p.stringValue()
		}
		return name == "uuid"
	})
	p.doc.snippetIDs = append(p.doc.snippetIDs, id)
}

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
