package rules_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"stateguard/pending/rules"
)

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func idOf(t *testing.T, token string, files ...string) string {
	t.Helper()
	set, err := rules.Load(files...)
	if err != nil {
		t.Fatal(err)
	}
	kind, err := set.Kind(token)
	if err != nil {
		t.Fatal(err)
	}
	if kind.Rule.Routes == nil {
		return ""
	}
	return kind.Rule.Routes[0].ID.String()
}

func TestBuiltinRulesParseAndUseOnlyDefinedFacts(t *testing.T) {
	paths, err := filepath.Glob("builtin/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatal(paths, err)
	}
	packages := map[string]bool{}
	for _, path := range paths {
		pkg, _, _ := strings.Cut(filepath.Base(path), ".")
		packages[pkg] = true
	}
	var set rules.Set
	for pkg := range packages {
		files, err := rules.Builtin(pkg)
		if err != nil {
			t.Fatal(err)
		}
		seen := map[string]bool{}
		for _, file := range files {
			for _, rule := range file.Rules {
				for _, token := range rule.Tokens() {
					kind, err := set.Kind(token)
					if err != nil || seen[token] || pkg != "other" && kind.Family != pkg {
						t.Errorf("%s is repeated or in the wrong file: %v", token, err)
					}
					seen[token] = true
					checkFacts(t, kind)
				}
			}
		}
	}
}

func checkFacts(t *testing.T, kind rules.Kind) {
	t.Helper()
	for _, route := range kind.Rule.Routes {
		for _, name := range append(append(route.ID.Names(), route.Args.Names()...), route.Filters.Names()...) {
			fact, isFact := strings.CutPrefix(name, "$")
			if isFact && kind.Package.Scope[fact] == nil && (fact != "result" || !route.Searches()) {
				t.Errorf("%s uses %s", kind.Type, name)
			}
		}
	}
}

func TestPrecedence(t *testing.T) {
	first := write(t, "version: 1\nrules: [{type: 'aws:*', id: pattern}, {type: 'aws:a/b:B', id: first}, {type: 'aws:a/c:C', id: exact}]")
	second := write(t, "version: 1\nrules: [{type: 'aws:a/b:B', terraform: aws_s3_b, id: second}]")
	for token, want := range map[string]string{
		"aws:a/b:B": "second", "aws:index/s3B:S3B": "second", "aws:a/c:C": "exact", "aws:iam/role:Role": "pattern", "acme:a:B": "",
		"google:index/sqlUser:SqlUser": "{$project}/{instance}/[{host}/]{name}",
	} {
		if got := idOf(t, token, first, second); got != want {
			t.Errorf("%s has the ID %q, want %q", token, got, want)
		}
	}
}

func TestFilesAsUsersSaveThem(t *testing.T) {
	const clean = "version: 1\nrules:\n  - type: a:b:C\n    id: '{name}'\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{clean, strings.ReplaceAll(clean, "\n", "\r\n"), "\ufeff" + clean, wide, "---\n" + clean} {
		if got := idOf(t, "a:b:C", write(t, content)); got != "{name}" {
			t.Errorf("%q gives %q", content, got)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	const head = "version: 1\nrules:\n- type: a:b:C\n"
	for content, want := range map[string]string{
		"":                    "version: 1",
		"version: 2":          "version: 1",
		head + "  idd: x":     `line 4: unknown key "idd"`,
		head + "\tid: x":      "look for a tab",
		`version: "1"`:        "line 1: `1` must be a number",
		head + "  proof: [a]": "line 4: the value is of the wrong kind",
		head + "  lookup: f\n  match:\n  proof: true": "line 5: match has no value",
		head + "  id: {name}":                         "put quotes",
		head + "  id: '{name'":                        "line 4: template",
		head + "  lookup: f\n  args: {a: {name}}":     "put quotes",
		head + "  lookup: f\n  args: {a: }":           "argument a has no value",
		head + "  proof: true":                        "needs an id",
		head + "  id: x\n  args: {a: b}":              "need a lookup",
		head + "  id: x\n  routes: [{id: y}]":         "inside that route",
		head + "  id: x\n  safeToDrop: true":          "has no routes",
		head + "  id: x\n  notFound: '('":             "regexp",
		head + "  id: x\n  when: '{a}'":               "without braces",
		head + "---\n" + head:                         "more than one",
		"version: 1\nrules: [{id: x}]":                "names no type",
		"version: 1\nrules: [{type: '*', id: x}]":     "not a type",
		"version: 1\nrules: [null]":                   "is empty",
		"version: 1\n" + strings.Repeat("#", 9<<20):   "larger than 8 MiB",
	} {
		path := write(t, content)
		if _, err := rules.Load(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%.60q gives %v; want the file's name and %q", content, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("version: 1\npackages: {a: {scope: {b: {config: c}}}}\nrules: [&r {type: 'a:b', lookup: f, args: {a: ['{b}']}, when: [a]}, {<<: *r}]")
	f.Fuzz(func(t *testing.T, content string) {
		file, err := rules.Parse("fuzz", []byte(content))
		if err != nil {
			return
		}
		for _, rule := range file.Rules {
			for _, route := range rule.Routes {
				if len(route.Details()) == 0 || !route.Searches() && !route.ID.Given() {
					t.Errorf("an unusable route was accepted: %q", content)
				}
			}
		}
	})
}
