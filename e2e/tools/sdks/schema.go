package sdks

import (
	"encoding/json"
	"slices"
	"strings"
)

type objectSpec struct {
	Properties map[string]typeSpec
	Required   []string
}

type typeSpec struct {
	Type  string
	Ref   string `json:"$ref"`
	Items *typeSpec
}

// FromSchema reads a provider's schema, as pulumi package get-schema prints it.
func FromSchema(name string, content []byte) (*SDK, error) {
	var schema struct {
		Provider  struct{ InputProperties map[string]typeSpec }
		Types     map[string]objectSpec
		Resources map[string]struct{ InputProperties, Properties map[string]typeSpec }
		Functions map[string]struct{ Inputs, Outputs objectSpec }
	}
	if err := json.Unmarshal(content, &schema); err != nil {
		return nil, err
	}
	all := shapes{}
	for token, spec := range schema.Types {
		*all.named(token) = *all.ofObject(spec)
	}
	of := func(properties map[string]typeSpec) *Shape { return all.ofObject(objectSpec{Properties: properties}) }
	sdk := &SDK{Name: name, Config: of(schema.Provider.InputProperties), Resources: map[string]Member{}, Functions: map[string]Member{}}
	for token, spec := range schema.Resources {
		sdk.Resources[token] = Member{of(spec.InputProperties), of(spec.Properties)}
	}
	for token, spec := range schema.Functions {
		sdk.Functions[token] = Member{all.ofObject(spec.Inputs), all.ofObject(spec.Outputs)}
	}
	return sdk, nil
}

func (all shapes) ofObject(spec objectSpec) *Shape {
	shape := &Shape{Fields: map[string]Field{}}
	for name, value := range spec.Properties {
		for value.Items != nil {
			value = *value.Items
		}
		field := Field{Required: slices.Contains(spec.Required, name)}
		if token, local := strings.CutPrefix(value.Ref, "#/types/"); local {
			field.Shape = all.named(strings.ReplaceAll(token, "%2F", "/"))
		} else if value.Type == "object" || value.Ref != "" {
			field.Shape = &Shape{Open: true}
		}
		shape.Fields[name] = field
	}
	return shape
}
