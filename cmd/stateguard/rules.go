package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"stateguard/internal/report"
	"stateguard/internal/text"
	"stateguard/pending"
	"stateguard/pending/plugin"
	"stateguard/pending/rules"
	"stateguard/pending/schema"
)

func rulesCommand() *cli.Command {
	return &cli.Command{
		Name:      "rules",
		Usage:     "show how a pending create of a type would be looked up",
		ArgsUsage: "TYPE",
		Description: `TYPE is a type token or a URN. For a type without a rule, the installed provider plugin is asked
for its schema. No cloud is asked and no credentials are needed.

Examples:
  stateguard rules aws:ec2/natGateway:NatGateway
  stateguard rules --rules rules.yaml acme:index:Widget`,
		Flags: []cli.Flag{
			listFlag(planning, "rules", "add the ID rules in `FILE`"),
			boolFlag(reporting, "json", "print one JSON document"),
		},
		Action: func(c *cli.Context) error {
			found, err := describeType(c)
			switch {
			case err != nil:
				return err
			case c.Bool("json"):
				return report.WriteJSON(c.App.Writer, found)
			}
			return found.write(c.App.Writer)
		},
	}
}

// A typeLookup is how one type would be looked up.
type typeLookup struct {
	Version int           `json:"version"`
	Type    string        `json:"type"`
	Source  string        `json:"source"`
	Notes   []string      `json:"notes"`
	Routes  []routeLookup `json:"routes"`
}

type routeLookup struct {
	Route   string   `json:"route"`
	Proof   bool     `json:"proof"`
	Details []string `json:"details"`
}

func describeType(c *cli.Context) (typeLookup, error) {
	token := c.Args().First()
	if parts := strings.SplitN(token, "::", 4); len(parts) == 4 {
		token = parts[2][strings.LastIndexByte(parts[2], '$')+1:]
	}
	pkg, _, isToken := strings.Cut(token, ":")
	if c.NArg() != 1 || !isToken {
		return typeLookup{}, errors.New("rules needs one TYPE, such as aws:sqs/queue:Queue; `stateguard scan` shows each entry's type")
	}
	set, err := rules.Load(c.StringSlice("rules")...)
	if err != nil {
		return typeLookup{}, err
	}
	kind, err := set.Kind(token)
	if err != nil {
		return typeLookup{}, err
	}
	rule, routes := kind.Rule, kind.Rule.Routes
	found := typeLookup{Version: 1, Type: token, Source: rule.Origin, Notes: notesOn(rule), Routes: []routeLookup{}}
	if routes == nil && !rule.Logical && !rule.SafeToDrop && !rule.Opaque {
		host := plugin.Host{Env: os.Environ(), Dir: ".", Timeout: pending.DefaultCallTimeout}
		raw, err := host.Schema(c.Context, plugin.Spec{Name: pkg})
		if missing, ok := errors.AsType[*plugin.MissingError](err); ok {
			return found, fmt.Errorf("no rule has routes for %s, and its schema cannot be read: %w\ninstall it with: %s",
				token, err, text.Command(missing.Spec.InstallCommand()...))
		} else if err != nil {
			return found, err
		}
		published := schema.Parse(raw)
		if !published.Has(token) {
			return found, fmt.Errorf("the %s provider has no type %s; `stateguard scan` shows each entry's type", pkg, token)
		}
		found.Source = "the provider's schema, for a resource with a name and its required inputs"
		if routes = published.TypicalRoutes(kind); routes == nil {
			found.Notes = append(found.Notes, "no route: a pending create stays unknown until you answer with --adopt or --drop, or add a rule")
		}
	}
	for _, route := range routes {
		found.Routes = append(found.Routes, routeLookup{route.String(), route.Proves(), route.Details()})
	}
	return found, nil
}

func notesOn(rule *rules.Rule) []string {
	notes := []string{}
	switch {
	case rule.Logical:
		notes = append(notes, "it has nothing of its own in the cloud, so a pending create is dropped")
	case rule.SafeToDrop:
		notes = append(notes, "it is declared safe to drop, so a pending create is dropped")
	case rule.Opaque:
		notes = append(notes, "its effects cannot be seen, so a pending create stays unknown")
	case rule.Replace:
		notes = append(notes, "some outputs cannot be read back, so it is adopted marked for replacement")
	}
	if rule.Hint != "" {
		notes = append(notes, "if it stays unknown: "+rule.Hint)
	}
	return notes
}

func (l typeLookup) write(w io.Writer) error {
	lines := []string{l.Type, "  from " + l.Source}
	for _, note := range l.Notes {
		lines = append(lines, "  "+note)
	}
	for i, route := range l.Routes {
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, route.Route))
		for _, detail := range route.Details {
			lines = append(lines, "     "+detail)
		}
	}
	for i, line := range lines {
		lines[i] = text.Printable(line)
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}
