package checkpoint

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"stateguard/internal/jsonscan"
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
	original := data
	if data, err = text.Decode(data); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSyntax, err)
	}
	doc.Transcoded = !bytes.Equal(data, original)
	doc.source.bytes = data
	doc.source.text = unsafe.String(unsafe.SliceData(data), len(data)) //nolint:gosec // A copy would double the memory.

	p := parser{Scanner: jsonscan.Scanner{Text: doc.source.text}, doc: doc, urns: reused.urns[:0]}
	if p.Space(); p.Pos == len(p.Text) {
		return nil, ErrEmpty
	}
	p.envelope()
	p.End()
	reused.resources, reused.urns = doc.Resources, p.urns
	// A newer schema may have another shape, so that comes before a complaint about the shape.
	if err := cmp.Or(p.Err, doc.understood(), p.shapeError()); err != nil {
		return nil, err
	}
	assignKeys(doc.Pending)
	return doc, nil
}

func (p *parser) envelope() {
	doc, bodies := p.doc, 0
	doc.source.envelope = p.members(func(name string) bool {
		switch name {
		case "version":
			raw := p.Raw()
			var err error
			if doc.Version, err = strconv.Atoi(raw); err != nil && raw != "null" {
				p.Complain("its version is not a whole number")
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
		p.Complain(`it needs exactly one of "checkpoint" and "deployment"`)
	}
	doc.source.version, doc.source.features = doc.Version, doc.Features
}

func (p *parser) checkpointMember(name string) bool {
	switch name {
	case "stack":
		p.doc.Stack = p.StringValue()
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
		p.doc.Resources = slices.Grow(p.doc.Resources, min((len(p.Text)-p.Pos)/(p.Pos/n)+n/8, 16*n))
	}
}

func (p *parser) manifestMember(name string) bool {
	switch manifest := &p.doc.Manifest; name {
	case "time":
		manifest.Time, _ = time.Parse(time.RFC3339, p.StringValue()) // Only ever a hint.
	case "magic":
		manifest.Magic = p.StringValue()
	case "version":
		manifest.Version = p.StringValue()
	default:
		return false
	}
	return true
}

func (p *parser) secretsMember(name string) bool {
	switch name {
	case "type":
		p.doc.Secrets.Type = p.StringValue()
	case "state":
		p.doc.Secrets.State = p.Raw()
	default:
		return false
	}
	return true
}

func (p *parser) snippet() {
	var id string
	p.members(func(name string) bool {
		if name == "uuid" {
			id = p.StringValue()
		}
		return name == "uuid"
	})
	p.doc.snippetIDs = append(p.doc.snippetIDs, id)
}
