package lab

import (
	"encoding/json"
	"slices"
)

// Deployment is the part of a Pulumi state that tests look at.
type Deployment struct {
	Resources []Resource `json:"resources"`
	Pending   []struct {
		Resource Resource `json:"resource"`
		Type     string   `json:"type"`
	} `json:"pending_operations"`
}

// Resource is one resource of a [Deployment].
type Resource struct {
	URN                string                     `json:"urn"`
	ID                 string                     `json:"id"`
	Parent             string                     `json:"parent"`
	Dependencies       []string                   `json:"dependencies"`
	Delete             bool                       `json:"delete"`
	PendingReplacement bool                       `json:"pendingReplacement"`
	InitErrors         []string                   `json:"initErrors"`
	Inputs             map[string]json.RawMessage `json:"inputs"`
	Outputs            map[string]json.RawMessage `json:"outputs"`
}

// Named returns the resources with the given name. During a replacement there are two.
func (d Deployment) Named(name string) []Resource {
	return slices.DeleteFunc(slices.Clone(d.Resources), func(r Resource) bool { return NameOf(r.URN) != name })
}

// Operations returns the pending operations as sorted "type name" lines.
func (d Deployment) Operations() []string {
	var lines []string
	for _, operation := range d.Pending {
		lines = append(lines, operation.Type+" "+NameOf(operation.Resource.URN))
	}
	slices.Sort(lines)
	return lines
}
