// Package checkpoint reads, checks and edits one Pulumi state document: a stored checkpoint or a stack export.
//
// It works on bytes. [Parse] validates a document in one pass and decodes only the fields that link its
// resources. Change [Document.Resources] and [Document.Pending], and [Document.Encode] splices the changes
// into the original text, so that unknown fields, big numbers, ciphertext and layout stay as they were.
package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"

	"stateguard/internal/jsonscan"
)

// Limits on a document. Real states reach 130 MB and nest about 50 deep.
const (
	MaxSize  = 512 << 20 // bytes, after decompression
	MaxDepth = jsonscan.MaxDepth
)

// Headroom is the share of spare capacity, 1/Headroom, with which [Document.Overwrite] seldom has to copy.
const Headroom = 8

// The reasons why [Parse] refuses a document. No message quotes the document, which may hold secrets.
var (
	ErrEmpty     = errors.New("the file is empty")
	ErrTruncated = jsonscan.ErrTruncated
	ErrSyntax    = jsonscan.ErrSyntax
	ErrShape     = errors.New("the file is not a Pulumi checkpoint or export")
	ErrLimit     = jsonscan.ErrLimit
	// ErrUnsupported is also what [Document.Writable] returns.
	ErrUnsupported = errors.New("unsupported schema")
)

const (
	oldestWritableVersion = 3
	featuresVersion       = 4
)

var knownFeatures = []string{
	"byteString", "extensionParameterization", "hooks", "refreshBeforeUpdate",
	"replaceWith", "snippets-prototype", "taint", "views",
}

// A Document is a parsed checkpoint or export. Its strings point into the bytes that it was parsed from.
type Document struct {
	Version  int
	Features []string
	// Export is set for the output of `pulumi stack export`, and clear for a stored checkpoint.
	Export bool
	// Stack is the name in a stored checkpoint. Exports have none.
	Stack       string
	Compression Compression
	// Transcoded is set if the file had a byte order mark. Pulumi cannot read those, and Encode writes none.
	Transcoded bool

	Manifest Manifest
	Secrets  SecretsProvider
	// Resources and Pending may be changed freely; Encode writes what they then hold.
	Resources []Resource
	Pending   []Operation

	snippetIDs []string
	source     source
}

// A Manifest says which CLI wrote the state, and when on its own clock.
type Manifest struct {
	Time    time.Time
	Magic   string
	Version string
}

// A SecretsProvider names the manager that encrypts the stack's secrets.
type SecretsProvider struct {
	Type string
	// State is the manager's own JSON.
	State string
}

// The values of [Operation.Type].
const (
	Creating  = "creating"
	Updating  = "updating"
	Deleting  = "deleting"
	Reading   = "reading"
	Importing = "importing"
)

// An Operation is an entry of pending_operations: a step that the engine began and did not record the end of.
type Operation struct {
	// Key tells apart entries that share a URN. It follows from the entry's content, so it
	// stays the same when other entries come and go.
	Key      string
	Type     string
	Resource Resource

	element element
}

// Malformed reports whether the entry names no resource or no known step, as after a hand edit.
func (o Operation) Malformed() bool {
	return o.Resource.URN == "" || o.Resource.Type == "" ||
		!slices.Contains([]string{Creating, Updating, Deleting, Reading, Importing}, o.Type)
}

// JSON returns the entry as stored.
func (o Operation) JSON() string { return o.element.raw }

func assignKeys(operations []Operation) {
	seen := make(map[string]int, len(operations))
	for i := range operations {
		sum := sha256.Sum256(append(canonical(operations[i].Resource.JSON()), operations[i].Type...))
		key := hex.EncodeToString(sum[:5])
		if seen[key]++; seen[key] > 1 {
			key = fmt.Sprintf("%s-%d", key, seen[key])
		}
		operations[i].Key = key
	}
}

// Writable returns an error that wraps [ErrUnsupported] if the schema is one that must not be edited.
func (d *Document) Writable() error {
	if d.Version < oldestWritableVersion {
		return fmt.Errorf("%w: version %d is only read; any `pulumi up` or `pulumi refresh` upgrades it", ErrUnsupported, d.Version)
	}
	return d.understood()
}

func (d *Document) understood() error {
	if d.Version > featuresVersion || d.Version < 0 {
		return fmt.Errorf("%w: version %d is not one that this stateguard knows; upgrade stateguard", ErrUnsupported, d.Version)
	}
	for _, feature := range d.Features {
		if d.Version == featuresVersion && !slices.Contains(knownFeatures, feature) {
			return fmt.Errorf("%w: the feature %q is not one that this stateguard knows; upgrade stateguard", ErrUnsupported, feature)
		}
	}
	return nil
}

// RequireFeature declares a schema feature, such as "taint", and raises the version to the one that has features.
func (d *Document) RequireFeature(name string) {
	if !slices.Contains(d.Features, name) {
		d.Features = append(slices.Clone(d.Features), name)
		slices.Sort(d.Features)
	}
	d.Version = max(d.Version, featuresVersion)
}

// RequireFeaturesOf declares the features that r uses. Pulumi counts them for resources but not
// for pending entries, so call it for an entry that becomes a resource.
func (d *Document) RequireFeaturesOf(r Resource) {
	for field, feature := range map[string]string{
		"refreshBeforeUpdate": "refreshBeforeUpdate", "viewOf": "views", "resourceHooks": "hooks", "taint": "taint",
		"replaceWith": "replaceWith", "extensionRef": "extensionParameterization", "snippetID": "snippets-prototype",
	} {
		if !slices.Contains([]string{"", "null", "false", `""`, "[]", "{}"}, r.Get(field).Raw) {
			d.RequireFeature(feature)
		}
	}
}

// Name returns "project/stack" as the document's URNs spell it, or "" if it has none.
func (d *Document) Name() string {
	first := ""
	if len(d.Resources) > 0 {
		first = d.Resources[0].URN
	} else if len(d.Pending) > 0 {
		first = d.Pending[0].Resource.URN
	}
	if name := urn.URN(first); name.IsValid() {
		return string(name.Project()) + "/" + string(name.Stack())
	}
	return ""
}
