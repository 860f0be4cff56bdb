package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"stateguard/e2e/lab"
	"stateguard/e2e/tools/sdks"
	"stateguard/pending/rules"
	"stateguard/pending/schema"
)

var updateCoverage = flag.Bool("update-coverage", false, "rewrite the generated parts of docs/coverage.md")

func TestTheCoveragePageIsCurrent(t *testing.T) {
	t.Parallel()
	table := "| SDK | Types | By a rule | By the schema | With a route | Can be proved absent |\n|---|--:|--:|--:|--:|--:|\n"
	for _, pkg := range []string{"aws", "aws-native", "azure", "gcp", "kubernetes"} {
		table += coverageRow(t, publishedSDKs(t, pkg)[0])
	}
	tried := regexp.MustCompile(`(?m)^aws_(\w+)`).FindAllString(lab.ReadFile(t, filepath.Join(lab.RepoDir(), "e2e", "awstypes.yaml")), -1)
	tried = slices.Compact(slices.Sorted(slices.Values(tried)))
	list := fmt.Sprintf("These %d AWS types, by their Terraform names:\n\n`%s`\n", len(tried), strings.ReplaceAll(strings.Join(tried, "`, `"), "aws_", ""))

	path := filepath.Join(lab.RepoDir(), "docs", "coverage.md")
	page := lab.ReadFile(t, path)
	want := page
	for name, content := range map[string]string{"table": table, "tried": list} {
		start, end := "<!-- generated: "+name+" -->\n", "<!-- end: "+name+" -->"
		before, rest, _ := strings.Cut(want, start)
		_, after, _ := strings.Cut(rest, end)
		want = before + start + content + end + after
	}
	if *updateCoverage {
		lab.WriteFile(t, path, want)
		return
	}
	expect(t, "docs/coverage.md (rewrite it with -update-coverage)", page, want)
}

func coverageRow(t *testing.T, sdk *sdks.SDK) string {
	t.Helper()
	var (
		set                        rules.Set
		byRule, bySchema, provable int
	)
	published := schemaOfSDK(t, sdk)
	for _, token := range published.Types() {
		kind, err := set.Kind(token)
		lab.Check(t, err)
		routes := kind.Rule.Routes
		switch {
		case kind.Rule.Opaque:
		case kind.Rule.Logical || routes != nil:
			byRule++
		default:
			// A bare guess by name is tried for every type, so it does not count.
			routes = published.TypicalRoutes(kind)
			if slices.ContainsFunc(routes, func(r rules.Route) bool { return r.Proves() || r.Searches() || r.Match == nil }) {
				bySchema++
			}
		}
		if kind.Rule.Logical || slices.ContainsFunc(routes, rules.Route.Proves) {
			provable++
		}
	}
	total := len(published.Types())
	share := func(n int) string { return fmt.Sprintf("%.0f%%", 100*float64(n)/float64(total)) }
	return fmt.Sprintf("| %s | %d | %d | %d | %s | %s |\n", sdk.Name, total, byRule, bySchema, share(byRule+bySchema), share(provable))
}

// schemaOfSDK rebuilds the parts of a provider's schema that routes are derived from.
func schemaOfSDK(t *testing.T, sdk *sdks.SDK) *schema.Schema {
	t.Helper()
	type object struct {
		Description     string              `json:"description,omitempty"`
		InputProperties map[string]struct{} `json:"inputProperties,omitempty"`
		RequiredInputs  []string            `json:"requiredInputs,omitempty"`
		Inputs          *object             `json:"inputs,omitempty"`
		Properties      map[string]struct{} `json:"properties,omitempty"`
		Required        []string            `json:"required,omitempty"`
	}
	fields := func(shape *sdks.Shape) (all map[string]struct{}, required []string) {
		all = map[string]struct{}{}
		for _, name := range slices.Sorted(maps.Keys(shape.Fields)) {
			if all[name] = (struct{}{}); shape.Fields[name].Required {
				required = append(required, name)
			}
		}
		return all, required
	}
	resources, functions := map[string]object{}, map[string]object{}
	for token, docs := range sdk.Imports {
		if strings.Count(token, ":") == 2 { // Providers are left out.
			all, required := fields(sdk.Resources[token].Inputs)
			resources[token] = object{Description: "## Import" + docs, InputProperties: all, RequiredInputs: required}
		}
	}
	for token, function := range sdk.Functions {
		all, required := fields(function.Inputs)
		functions[token] = object{Inputs: &object{Properties: all, Required: required}}
	}
	raw, err := json.Marshal(map[string]map[string]object{"resources": resources, "functions": functions})
	lab.Check(t, err)
	return schema.Parse(string(raw))
}
