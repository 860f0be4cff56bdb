package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// repository is absolute, since tests change directory.
var repository, _ = filepath.Abs("../..")

var reportSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat = true
	return compiler.Compile(filepath.Join(repository, "docs/report.schema.json"))
})

func validate(document string) error {
	compiled, err := reportSchema()
	if err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal([]byte(document), &value); err != nil {
		return err
	}
	return compiled.Validate(value)
}

func TestTheSchemaRefusesWhatIsNotAReport(t *testing.T) {
	l := newLab(t)
	l.storeLocked(l.crashed("shop/dev"), 0)
	document, _ := l.stateguard(0, l.on("scan", "--json")...)
	l.check(validate(document))
	for _, change := range [][2]string{{`"busy"`, `"fine"`}, {`"holder"`, `"owner"`}, {`"unproven"`, `"stale"`}, {`"damage": []`, `"damage": null`}} {
		if validate(strings.Replace(document, change[0], change[1], 1)) == nil {
			t.Errorf("the schema accepts %s for %s", change[1], change[0])
		}
	}
}
