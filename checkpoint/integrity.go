package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
)

// A FaultKind is one of the rules by which Pulumi refuses a state.
type FaultKind string

// The kinds of fault. [Document.Mend] mends Misordered and Dangling; the others have no one right answer.
const (
	Misordered      FaultKind = "misordered"
	Dangling        FaultKind = "dangling"
	MissingProvider FaultKind = "missing-provider"
	Duplicate       FaultKind = "duplicate"
	InvalidResource FaultKind = "invalid-resource"
	InvalidSnippet  FaultKind = "invalid-snippet"
	BadMagic        FaultKind = "bad-magic"
)

// A Fault is one breach of Pulumi's integrity rules.
type Fault struct {
	Kind FaultKind
	// URN is the resource at fault, if there is one.
	URN    string
	Reason string
}

func (f Fault) String() string {
	if f.URN == "" {
		return f.Reason
	}
	return f.URN + ": " + f.Reason
}

// Check returns every fault for which Pulumi would refuse the state, where Pulumi stops at the first.
func (d *Document) Check() []Fault {
	c := checker{resources: d.Resources, live: make(map[string]bool, len(d.Resources)), providers: map[string]bool{}}
	if d.Manifest.Magic != magic(d.Manifest.Version) {
		c.report(BadMagic, "", "the manifest's magic is not the SHA-256 of its version, so something other than Pulumi wrote it")
	}
	for i := range d.Resources {
		c.check(i, &d.Resources[i])
	}
	snippets := map[string]bool{}
	for i, id := range d.snippetIDs {
		if id == "" || snippets[id] {
			c.report(InvalidSnippet, "", "snippet %d has no uuid of its own", i+1)
		}
		snippets[id] = true
	}
	return c.faults
}

func magic(version string) string {
	if version == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(version))
	return hex.EncodeToString(sum[:])
}

type checker struct {
	resources []Resource
	// live has each URN seen so far, and whether one of its entries is not marked for deletion.
	live      map[string]bool
	providers map[string]bool
	// anywhere has every URN and provider reference. Only a faulty state needs it.
	anywhere map[string]bool
	faults   []Fault
}

func (c *checker) report(kind FaultKind, urn, format string, args ...any) {
	c.faults = append(c.faults, Fault{kind, strings.Clone(urn), fmt.Sprintf(format, args...)})
}

func (c *checker) check(index int, r *Resource) {
	switch {
	case r.URN == "":
		c.report(InvalidResource, "", "resource %d has no urn", index+1)
	case r.Type == "":
		c.report(InvalidResource, r.URN, "it has no type")
	case !r.Custom && r.ID != "":
		c.report(InvalidResource, r.URN, "it has an id but is not custom")
	case r.IsProvider() && !isProviderURN(r.URN):
		c.report(InvalidResource, r.URN, "it is a provider, but its URN is not that of one")
	case r.IsProvider():
		c.providers[r.Reference()] = true
	}

	switch {
	case r.Provider == "" || c.providers[r.Provider]:
	case !isProviderURN(r.ProviderURN()):
		c.report(InvalidResource, r.URN, "its provider %q is not a provider's URN and ID", r.Provider)
	case r.PendingReplacement:
	case c.isAnywhere(r.Provider):
		c.report(Misordered, r.URN, "its provider %s comes after it", r.ProviderURN())
	default:
		c.report(MissingProvider, r.URN, "its provider %s is not in the state", r.Provider)
	}

	for field, target := range r.Links {
		if _, earlier := c.live[target]; earlier {
			continue
		}
		if c.isAnywhere(target) {
			c.report(Misordered, r.URN, "%s names %s, which does not come before it", field, target)
		} else {
			c.report(Dangling, r.URN, "%s names %s, which is not in the state", field, target)
		}
	}

	live := c.live[r.URN]
	if live && !r.Delete {
		c.report(Duplicate, r.URN, "it appears again, and neither entry is marked for deletion")
	}
	c.live[r.URN] = live || !r.Delete
}

func (c *checker) isAnywhere(name string) bool {
	if c.anywhere == nil {
		c.anywhere = make(map[string]bool, len(c.resources))
		for _, r := range c.resources {
			c.anywhere[r.URN] = true
			if r.IsProvider() {
				c.anywhere[r.Reference()] = true
			}
		}
	}
	return c.anywhere[name]
}

func isProviderURN(name string) bool {
	return urn.URN(name).IsValid() && isProviderType(string(urn.URN(name).Type()))
}
