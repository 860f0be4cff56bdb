package rules_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"stateguard/pending/props"
	"stateguard/pending/rules"
)

func value(t testing.TB, raw string) props.Value {
	t.Helper()
	v, err := props.FromState(raw, nil)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func asJSON(t *testing.T, v props.Value) string {
	t.Helper()
	raw, err := v.RevealedJSON()
	if err != nil {
		t.Fatal(err)
	}
	return string(raw)
}

const sample = `{"name": "Web", "empty": "", "port": 0, "off": false, "arn": "arn:aws:ecs:eu:1:cluster/main", "zone": "a.test.",
	"ids": ["a", "b"], "config": [{"vpcId": "v1"}], "routes": [{"to": "x"}, {"to": "y"}], "tags": {"a.b": "c", "__defaults": []}}`

func TestTemplates(t *testing.T) {
	source := rules.From(value(t, sample))
	for template, want := range map[string]string{
		`{name}:{port}:{off}`:       "Web:0:false",
		`{missing|empty|name}`:      "Web",
		`{missing|'a|b}'}`:          "a|b}",
		`[{missing}/]{name}`:        "Web",
		`[{name}/]{name:lower}`:     "Web/web",
		`{arn:last:upper}`:          "MAIN",
		`{arn:part(:,3)}`:           "eu",
		`{arn:part(/,-2):last}`:     "cluster",
		`{name:part(:,3)}`:          "Web",
		`{arn:after(1:):before(/)}`: "cluster",
		`{zone:trim(.)}`:            "a.test",
		`{zone:replace(.,-)}`:       "a-test-",
		`{ids:upper:join(,)}`:       "A,B",
		`{ids.1}{config.vpcId}`:     "bv1",
		`{routes.to:join(_)}`:       "x_y",
		`{arn:find(e[a-z]:\d)}`:     "eu:1",
		`[{arn:find(xyz)}]!`:        "!",
		`{tags.a.b}`:                "c",
		`\{{name}\}\\|`:             `{Web}\|`,
	} {
		parsed, err := rules.ParseTemplate(template)
		if err != nil {
			t.Errorf("%s: %v", template, err)
			continue
		}
		if got, err := parsed.Text(source); got != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", template, got, err, want)
		}
	}
}

func TestATemplateNeverGuesses(t *testing.T) {
	source := rules.From(value(t, sample))
	for template, unset := range map[string]bool{"a/{missing}": true, "{empty}": true, "a/{ids}": false, "{tags}": false} {
		parsed, err := rules.ParseTemplate(template)
		if err != nil {
			t.Fatal(err)
		}
		got, err := parsed.Text(source)
		if _, isUnset := errors.AsType[*rules.UnsetError](err); err == nil || isUnset != unset {
			t.Errorf("%s gives %q, %v", template, got, err)
		}
	}
}

func TestBadTemplates(t *testing.T) {
	for _, template := range []string{"{", "{}", "{a", "a}", "[a", "a]", "[[a]]", "{a|}", "{'a}", "{a:nope}", "{a:part(x)}", "{a:join(}", `a\`, "{{a}}", "{a b}"} {
		if _, err := rules.ParseTemplate(template); err == nil {
			t.Errorf("%q was accepted", template)
		}
	}
}

func TestConditions(t *testing.T) {
	source := rules.From(value(t, sample))
	for condition, want := range map[string]bool{
		"name": true, "off": false, "port": true, "empty": false, "!missing": true, "missing|name": true,
		"name=web": true, "name!=web": false, "ids=b": true, "routes.to=z": false, "name={name}": true,
		"missing!=a": true, "name=[{missing}]": true, "arn~^arn:": true, "arn!~main$": false,
	} {
		parsed, err := rules.ParseCondition(condition)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := (rules.Conditions{parsed}).All(source, source); got != want || err != nil {
			t.Errorf("%s gives %v, %v", condition, got, err)
		}
	}
}

func route(t *testing.T, fields string) rules.Route {
	t.Helper()
	file, err := rules.Parse("test", []byte("version: 1\nrules: [{type: 'a:b:C', lookup: 'a:b:getCs', "+fields+"}]"))
	if err != nil {
		t.Fatal(err)
	}
	return file.Rules[0].Routes[0]
}

func TestArguments(t *testing.T) {
	r := route(t, `args: {n: '{port}', left: '[{missing}]', all: true, list: ['{ids}', c], deep: {name: '{name}'}},
		filters: {id: '{ids}', none: '[{missing}]', 'tag:*': '{tags}'}`)
	got, err := r.Arguments(rules.From(value(t, sample)))
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"all":true,"deep":{"name":"Web"},"filters":[{"name":"id","values":["a","b"]},{"name":"tag:a.b","values":["c"]}],"list":["a","b","c"],"n":0}`
	if diff := cmp.Diff(want, asJSON(t, got)); diff != "" {
		t.Error(diff)
	}
}

func TestResults(t *testing.T) {
	const links = `{"id": "lookup", "links": [{"id": "l-1", "to": "Web"}, {"id": "l-2", "to": "db"}, {"id": "main", "to": "Web"}]}`
	for _, c := range []struct {
		fields, answer string
		want           []string
	}{
		{"", `{"id": "region", "ids": ["b", "a", "b"]}`, []string{"a", "b"}},
		{"", `{"id": "region", "ids": []}`, nil},
		{"", `{"id": "region", "ids": null}`, nil},
		{"", `{"id": "one"}`, []string{"one"}},
		{"result: links.id, where: 'to={name}', except: ^main$", links, []string{"l-1"}},
		{"contains: '{name}-'", `{"ids": ["Web-1", "Website"]}`, []string{"Web-1"}},
	} {
		got, err := route(t, c.fields).Results(value(t, c.answer), rules.From(value(t, sample)))
		if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
			t.Errorf("%s on %s: %v\n%s", c.fields, c.answer, err, diff)
		}
	}
	for _, fields := range []string{"result: arns", "result: links.arn"} {
		if got, err := route(t, fields).Results(value(t, links), nil); err == nil {
			t.Errorf("%s names no field, but gives %v", fields, got)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{"[{a.b}/]{name|'x':lower}", `{arn:part(:,-1):join(,)}\[`, "{ids.9999999999999999999}", "a!~("} {
		f.Add(seed)
	}
	source := rules.From(value(f, sample))
	f.Fuzz(func(t *testing.T, text string) {
		if template, err := rules.ParseTemplate(text); err == nil {
			_, _ = template.Text(source) // It may fail, but not panic.
		}
		if condition, err := rules.ParseCondition(text); err == nil {
			_, _ = rules.Conditions{condition}.All(source, source)
		}
		escaped, err := rules.ParseTemplate(rules.Escape(text))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := escaped.Text(source); got != text || err != nil {
			t.Errorf("%q escaped gives %q, %v", text, got, err)
		}
	})
}
