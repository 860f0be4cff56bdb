package main

import (
	"encoding/json"
	"testing"

	"stateguard/fixtures"
)

func TestRulesShowsHowATypeIsLookedUp(t *testing.T) {
	l := newLab(t)
	l.write("rules.yaml", fixtures.Rules)
	for want, args := range map[string][]string{
		"the ID {name}":         {"aws:iam/role:Role"},
		"is dropped":            {"urn:pulumi:dev::shop::my:Site$random:index/randomPet:RandomPet::pet"},
		"the ID buckets/{name}": {fixtures.Bucket},
		"no route":              {fixtures.Network},
		"cidr: {cidr}":          {fixtures.Network, "--rules", "rules.yaml"},
	} {
		stdout, _ := l.stateguard(0, append([]string{"rules"}, args...)...)
		l.mentions(stdout, want)
	}

	stdout, _ := l.stateguard(0, "rules", fixtures.Bucket, "--json")
	var shown typeLookup
	l.check(json.Unmarshal([]byte(stdout), &shown))
	l.equal([]routeLookup{{"the ID buckets/{name}", true, []string{"finding nothing proves that it is absent"}}}, shown.Routes)
}

func TestRulesRefusesWhatItCannotDescribe(t *testing.T) {
	l := newLab(t)
	for typ, want := range map[string]string{
		"Bucket":              "needs one TYPE",
		"folder:index:Buckit": "has no type",
		"acme:index:Widget":   "pulumi plugin install resource acme",
	} {
		_, stderr := l.stateguard(1, "rules", typ)
		l.mentions(stderr, want)
	}
}
