package terraform

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"stateguard/internal/jsonscan"
	"stateguard/internal/text"
)

const (
	faultEmpty     = "empty"
	faultTruncated = "truncated"
)

// A stateParser matches names in any letter case, as Terraform's decoder does. What it keeps, it copies.
type stateParser struct {
	jsonscan.Scanner
	state
	versioned bool
	version   uint64
}

// parseState fails only for a state that is past a limit. Any other trouble is the state's fault.
func parseState(stored []byte) (state, error) {
	data, _ := text.Decode(stored) // What it cannot decode is not JSON either.
	var p stateParser
	p.Text = unsafe.String(unsafe.SliceData(data), len(data)) //nolint:gosec // A copy would double the memory.
	p.Space()
	p.document()
	p.End()
	switch {
	case len(bytes.TrimSpace(stored)) == 0:
		p.fault, p.problem = faultEmpty, "is empty, which Terraform takes for a state with no resources"
	case errors.Is(p.Err, jsonscan.ErrTruncated):
		p.fault, p.problem = faultTruncated, fmt.Sprintf("stops after %d bytes, in the middle of its JSON", len(stored))
	case errors.Is(p.Err, jsonscan.ErrSyntax):
		p.fault, p.problem = "not-json", "cannot be read: "+p.Err.Error()
	case p.Err != nil:
		return state{}, p.Err
	case p.version > 4:
		// A later format may well have another shape.
	case p.Misshapen != "" || !p.versioned && !p.encrypted:
		p.fault, p.problem = "not-state", "does not have the shape of a Terraform state"
	case !bytes.Equal(data, stored):
		p.fault, p.problem = "encoding", "was saved with a byte order mark, which Terraform cannot read; save it as plain UTF-8"
	}
	return p.state, nil
}

func (p *stateParser) document() {
	for more := p.OpenObject(); more; more = p.Next('}') {
		switch strings.ToLower(p.Key()) {
		case "version":
			p.version, p.versioned = p.wholeNumber()
		case "serial":
			p.serial, _ = p.wholeNumber()
		case "lineage":
			p.lineage = strings.Clone(p.StringValue())
		case "encryption_version":
			p.encrypted = p.StringValue() != ""
		case "resources":
			for more := p.OpenArray(); more; more = p.Next(']') {
				p.resource()
			}
		default:
			p.Skip()
		}
	}
}

func (p *stateParser) wholeNumber() (number uint64, given bool) {
	raw := p.Raw()
	number, err := strconv.ParseUint(raw, 10, 64)
	if err != nil && raw != "null" {
		p.Complain("expected a whole number")
	}
	return number, err == nil
}

func (p *stateParser) resource() {
	var module, mode, typ, name string
	first := len(p.instances)
	for more := p.OpenObject(); more; more = p.Next('}') {
		switch strings.ToLower(p.Key()) {
		case "module":
			module = p.StringValue()
		case "mode":
			mode = p.StringValue()
		case "type":
			typ = p.StringValue()
		case "name":
			name = p.StringValue()
		case "instances":
			for more := p.OpenArray(); more; more = p.Next(']') {
				p.instances = append(p.instances, p.instance())
			}
		default:
			p.Skip()
		}
	}
	if mode == "data" {
		p.instances = p.instances[:first]
	}
	if module != "" {
		module += "."
	}
	address := module + typ + "." + name
	for i := first; i < len(p.instances); i++ {
		p.instances[i].resource = address
	}
}

func (p *stateParser) instance() (each instance) {
	for more := p.OpenObject(); more; more = p.Next('}') {
		switch strings.ToLower(p.Key()) {
		case "index_key":
			each.index = "[" + p.Raw() + "]"
		case "attributes":
			for more := p.OpenObject(); more; more = p.Next('}') {
				if name, value := p.Key(), p.Raw(); name == "id" {
					each.id = strings.Clone(value)
				}
			}
		default:
			p.Skip()
		}
	}
	return each
}
