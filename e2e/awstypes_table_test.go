package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"stateguard/e2e/lab"
	"stateguard/pending/rules"
)

// awsCase is one row of awstypes.yaml, which describes the fields.
type awsCase struct {
	With   map[string]any `yaml:"with"`
	Likely bool           `yaml:"likely"`
	MadeUp bool           `yaml:"madeUp"`

	properties string // With as JSON
	rule       *rules.Rule
	needs      []string
}

type awsTable map[string]*awsCase

func awsTypeOf(name string) string {
	terraform, _, _ := strings.Cut(name, "-")
	return terraform
}

func loadAWSTable(t *testing.T) awsTable {
	t.Helper()
	var table awsTable
	decoder := yaml.NewDecoder(strings.NewReader(lab.ReadFile(t, "awstypes.yaml")))
	decoder.KnownFields(true)
	lab.Check(t, decoder.Decode(&table))
	var builtin rules.Set
	for name, row := range table {
		properties, err := json.Marshal(row.With)
		lab.Check(t, err)
		kind, err := builtin.Kind(rules.BridgeToken(awsTypeOf(name), true))
		lab.Check(t, err)
		row.properties, row.rule = string(properties), kind.Rule
		for _, reference := range regexp.MustCompile(`\$\{([\w-]+)\.`).FindAllStringSubmatch(row.properties, -1) {
			row.needs = append(row.needs, reference[1])
		}
	}
	return table
}

// waves orders the resources so that each comes after those it needs, and as late as it can. Slow creates
// that nothing needs then share the last wave.
func (table awsTable) waves() [][]string {
	var waves [][]string
	for left := maps.Clone(table); len(left) > 0; {
		needed := map[string]bool{}
		for _, row := range left {
			for _, name := range row.needs {
				needed[name] = true
			}
		}
		wave := slices.DeleteFunc(slices.Sorted(maps.Keys(left)), func(name string) bool { return needed[name] })
		for _, name := range wave {
			delete(left, name)
		}
		waves = slices.Insert(waves, 0, wave)
	}
	return waves
}

// awsGate names the topic that is created after all earlier waves, and before any of this one.
func awsGate(wave int) string { return fmt.Sprint("gate-", wave) }

// install writes the program, its provider and the files that it reads into a project.
func (table awsTable) install(project *lab.Project, cloud *lab.AWS) {
	t := project.T
	t.Helper()
	var declarations, include, before []string
	for i, wave := range table.waves() {
		declarations = append(declarations, topic(awsGate(i), "", "dependsOn: ["+strings.Join(before, ", ")+"]"))
		before = nil
		for _, name := range wave {
			row := table[name]
			declarations = append(declarations, declare(name, rules.BridgeToken(awsTypeOf(name), true),
				row.properties[1:len(row.properties)-1], fmt.Sprintf(`dependsOn: ["${%s}"]`, awsGate(i))))
			before, include = append(before, `"${`+name+`}"`), append(include, terraformNames(row.rule)...)
		}
	}
	project.AddAWS(include...)
	image := lab.Elements(cloud.Query("ec2", "RegisterImage", "Name", "base"), "imageId")[0]
	project.Program("variables: {image: " + image + "}\n" + resources(declarations...))

	var code bytes.Buffer
	archive := zip.NewWriter(&code)
	_, err := archive.Create("main.py")
	lab.Check(t, err)
	lab.Check(t, archive.Close())
	lab.WriteFile(t, filepath.Join(project.Dir, "code.zip"), code.String())
}
