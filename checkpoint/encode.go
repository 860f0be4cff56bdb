package checkpoint

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	resourcesMember = "resources"
	pendingMember   = "pending_operations"
)

// A source is the text that a document was parsed from, and where its editable parts lie.
type source struct {
	// text and bytes are the same memory.
	text                 string
	bytes                []byte
	envelope, deployment object
	resources, pending   list
	version              int
	features             []string
}

type object struct {
	start   int
	members []member
}

type member struct {
	name                   string
	start, valueStart, end int
}

// A list is the white space of an array: after its opening bracket and before its closing one.
type list struct {
	opening, closing string
	count            int
}

// An element is an item of an array.
type element struct {
	raw string
	// gap is the comma and white space that came before it, if it was not the first.
	gap string
	// edited asks for it to be indented like its neighbours.
	edited bool
}

// Encode returns the document with its edits, compressed as it was. It first parses the result again,
// and fails unless that passes [Document.Check]. Text that no edit concerns is copied byte for byte.
func (d *Document) Encode() ([]byte, error) {
	return d.encode(nil, make([]Resource, 0, len(d.Resources)))
}

// Overwrite is [Document.Encode] in half the memory. It builds the result in the bytes that the document
// was parsed from, where their capacity allows. Neither they nor the document can be used afterwards.
func (d *Document) Overwrite() ([]byte, error) {
	return d.encode(d.source.bytes, d.Resources[:0])
}

// encode keeps the start of reusable, which is the source or nil, as far as no edit concerns it.
func (d *Document) encode(reusable []byte, resources []Resource) ([]byte, error) {
	if err := d.Writable(); err != nil {
		return nil, err
	}
	pieces, err := d.render()
	if err != nil {
		return nil, err
	}
	same, size := 0, 0
	for ; reusable != nil && len(pieces) > 0 && strings.HasPrefix(d.source.text[same:], pieces[0]); pieces = pieces[1:] {
		same += len(pieces[0])
	}
	for _, piece := range pieces {
		size += len(piece)
	}
	// The other pieces may point into the very bytes that they will replace.
	plain := make([]byte, 0, size)
	for _, piece := range pieces {
		plain = append(plain, piece...)
	}
	if same > 0 {
		plain = append(reusable[:same], plain...)
	}

	verifier := Parser{resources: resources}
	result, err := verifier.Parse(plain)
	if err != nil {
		return nil, fmt.Errorf("the edited state is unreadable: %w", err)
	}
	if faults := result.Check(); len(faults) > 0 {
		return nil, fmt.Errorf("the edited state would fail Pulumi's integrity check: %s", faults[0])
	}
	return d.Compression.compress(plain)
}

// An edit gives a member a new value in pieces, or with none removes it.
type edit struct {
	name  string
	value []string
}

func (d *Document) render() ([]string, error) {
	src := &d.source
	if len(src.deployment.members) == 0 && len(d.Resources)+len(d.Pending) > 0 {
		return nil, errors.New("the checkpoint has no deployment to hold resources")
	}

	var envelope, deployment []edit
	if d.Version != src.version {
		envelope = append(envelope, edit{"version", []string{strconv.Itoa(d.Version)}})
	}
	if !slices.Equal(d.Features, src.features) {
		envelope = append(envelope, edit{"features", []string{marshal(d.Features)}})
	}
	if len(d.Resources)+src.resources.count > 0 {
		layout := cmp.Or(src.resources, src.pending)
		deployment = append(deployment, edit{resourcesMember, layout.render(len(d.Resources), func(i int) element {
			return d.Resources[i].element
		})})
	}
	if len(d.Pending) > 0 {
		layout := cmp.Or(src.pending, src.resources)
		deployment = append(deployment, edit{pendingMember, layout.render(len(d.Pending), func(i int) element {
			return d.Pending[i].element
		})})
	} else if src.pending.count > 0 {
		deployment = append(deployment, edit{name: pendingMember})
	}

	splices := append(src.envelope.splices(src.text, envelope), src.deployment.splices(src.text, deployment)...)
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var pieces []string
	copied := 0
	for _, s := range splices {
		pieces = append(append(pieces, src.text[copied:s.start]), s.pieces...)
		copied = s.end
	}
	return append(pieces, src.text[copied:]), nil
}

type splice struct {
	start, end int
	pieces     []string
}

// splices turns edits into replacements of text. At most one of the edits removes a member.
func (o object) splices(text string, edits []edit) []splice {
	var result []splice
	for _, e := range edits {
		i := slices.IndexFunc(o.members, func(m member) bool { return m.name == e.name })
		first, last := o.members[0], o.members[len(o.members)-1]
		switch {
		case i < 0:
			opening := "," + text[o.start+1:first.start] + `"` + e.name + `":`
			result = append(result, splice{last.end, last.end, append([]string{opening}, e.value...)})
		case e.value != nil:
			result = append(result, splice{o.members[i].valueStart, o.members[i].end, e.value})
		case i > 0:
			result = append(result, splice{start: o.members[i-1].end, end: o.members[i].end})
		case len(o.members) > 1:
			result = append(result, splice{start: first.start, end: o.members[1].start})
		default:
			result = append(result, splice{first.valueStart, first.end, []string{"[]"}})
		}
	}
	return result
}

func (l list) render(count int, at func(int) element) []string {
	if count == 0 {
		return []string{"[]"}
	}
	pieces := append(make([]string, 0, 2*count+3), "[")
	separator := "," + l.opening
	for i := range count {
		e := at(i)
		gap := cmp.Or(e.gap, separator)
		if i == 0 {
			gap = l.opening
		}
		if e.edited {
			e.raw = l.indent(e.raw)
		}
		pieces = append(pieces, gap, e.raw)
	}
	return append(pieces, l.closing, "]")
}

// indent lays raw out like the list's other items. It changes white space only.
func (l list) indent(raw string) string {
	lineEnd := strings.LastIndexByte(l.opening, '\n') + 1
	if lineEnd == 0 {
		return raw
	}
	margin := l.opening[lineEnd:]
	step := strings.TrimPrefix(margin, strings.TrimLeft(l.closing, "\r\n"))
	var out bytes.Buffer
	if json.Indent(&out, []byte(raw), margin, step) != nil {
		return raw
	}
	if strings.HasSuffix(l.opening[:lineEnd], "\r\n") {
		return strings.ReplaceAll(out.String(), "\n", "\r\n")
	}
	return out.String()
}
