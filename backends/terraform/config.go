package terraform

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"stateguard/backends"
	"stateguard/internal/text"
)

// maxConfigSize is far above real code; what CDKTF synthesizes reaches a few megabytes.
const maxConfigSize = 128 << 20

// A config is the settings of a backend. They may hold secrets, so no error quotes them.
type config struct {
	kind     string
	settings gjson.Result
	getenv   func(string) string
	// dir is where relative paths start.
	dir string
	// fromCode is set if `terraform init` has not recorded the settings, which may then be partial.
	fromCode bool
}

// text returns the first value that is set: among the space-separated settings, and then among the variables.
func (c config) text(settings string, variables ...string) string {
	for name := range strings.FieldsSeq(settings) {
		if value := c.settings.Get(name).String(); value != "" {
			return value
		}
	}
	for _, name := range variables {
		if value := c.getenv(name); value != "" {
			return value
		}
	}
	return ""
}

func (c config) enabled(settings string, variables ...string) bool {
	for name := range strings.FieldsSeq(settings) {
		if c.settings.Get(name).Bool() {
			return true
		}
	}
	return gjson.Result{Type: gjson.String, Str: c.text("", variables...)}.Bool()
}

func (c config) list(settings string) (values []string) {
	for name := range strings.FieldsSeq(settings) {
		for _, value := range c.settings.Get(name).Array() {
			if value.String() != "" {
				values = append(values, value.String())
			}
		}
	}
	return values
}

// path resolves a file name in the settings as Terraform does.
func (c config) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.dir, name)
}

func (c config) require(settings ...string) error {
	for _, name := range settings {
		if c.text(name) == "" {
			return c.incomplete("has no " + name)
		}
	}
	return nil
}

func (c config) incomplete(problem string) error {
	return fmt.Errorf("the %s backend of %s %s; run `terraform init` there, or give the bucket's URL as TARGET", c.kind, c.dir, problem)
}

// readText returns nil for a file that does not exist.
func readText(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxConfigSize:
		return nil, fmt.Errorf("%s is %w: the limit is %d MiB", path, backends.ErrTooLarge, maxConfigSize>>20)
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = text.Decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return append([]byte{}, data...), nil
}

// readJSON returns a value that does not exist for a file that does not.
func readJSON(path string) (gjson.Result, error) {
	data, err := readText(path)
	if err == nil && data != nil && !json.Valid(data) {
		err = fmt.Errorf("%s is not valid JSON", path)
	}
	return gjson.ParseBytes(data), err
}

// readConfig prefers what `terraform init` recorded, which is complete and needs no working code.
func readConfig(dir, dataDir string, getenv func(string) string) (config, error) {
	c := config{kind: "local", dir: dir, getenv: getenv}
	record, err := readJSON(filepath.Join(dataDir, defaultStateFile))
	if err != nil {
		return c, fmt.Errorf("%w; run `terraform init -reconfigure`, or give the bucket's URL as TARGET", err)
	}
	if kind := record.Get("backend.type").String(); kind != "" {
		c.kind, c.settings = kind, record.Get("backend.config")
	} else if record.Get("state_store").IsObject() {
		c.kind = "state_store"
	} else {
		err = c.readCode()
	}
	return c, err
}

func isCode(name string) bool {
	extension := filepath.Ext(strings.TrimSuffix(name, ".json"))
	return !strings.HasPrefix(name, ".") && (extension == ".tf" || extension == ".tofu")
}

func codeFiles(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // A directory that cannot be read fails later, with a better message.
	for _, entry := range entries {
		if !entry.IsDir() && isCode(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// readCode finds the backend block. One in an override file wins.
func (c *config) readCode() error {
	names := codeFiles(c.dir)
	rank := func(name string) int { return strings.Count("_"+name, "_override.") }
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
	for _, name := range names {
		read := c.readNative
		if strings.HasSuffix(name, ".json") {
			read = c.readSynthesized
		}
		if err := read(filepath.Join(c.dir, name)); err != nil {
			return fmt.Errorf("%w; run `terraform init` there, or give the bucket's URL as TARGET", err)
		}
	}
	return nil
}

func (c *config) readSynthesized(path string) error {
	code, err := readJSON(path)
	// In Terraform's JSON, a block is an object or a list of them.
	for _, block := range code.Get("terraform").Array() {
		if block.Get("cloud").Exists() {
			c.kind = "cloud"
		}
		for _, backend := range block.Get("backend").Array() {
			for kind, settings := range backend.Map() {
				for _, each := range settings.Array() {
					c.kind, c.settings, c.fromCode = kind, each, true
				}
			}
		}
	}
	if err == nil && strings.Contains(c.settings.Raw, "${") {
		err = fmt.Errorf("the backend in %s has a setting that is computed", path)
	}
	return err
}

func (c *config) readNative(path string) error {
	code, err := readText(path)
	if err != nil || !slices.ContainsFunc([]string{"backend", "cloud", "state_store"}, func(word string) bool {
		return strings.Contains(string(code), word)
	}) {
		return err
	}
	file, problems := hclsyntax.ParseConfig(code, path, hcl.InitialPos)
	body, ok := file.Body.(*hclsyntax.Body)
	if problems.HasErrors() || !ok {
		return fmt.Errorf("%s is not valid HCL", path)
	}
	for _, outer := range body.Blocks {
		for _, block := range outer.Body.Blocks {
			switch {
			case outer.Type != "terraform":
			case block.Type == "cloud" || block.Type == "state_store":
				c.kind = block.Type
			case block.Type == "backend" && len(block.Labels) == 1:
				settings, err := literalSettings(block.Body)
				if err != nil {
					return fmt.Errorf("the backend in %s: %w", path, err)
				}
				c.kind, c.settings, c.fromCode = block.Labels[0], gjson.Parse(settings), true
			}
		}
	}
	return nil
}

// literalSettings returns a block as the JSON that `terraform init` would record.
func literalSettings(body *hclsyntax.Body) (settings string, err error) {
	settings = "{}"
	for name, attribute := range body.Attributes {
		value, problems := attribute.Expr.Value(nil)
		if problems.HasErrors() {
			return "", fmt.Errorf("its %s is computed", name)
		}
		encoded, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
		if err != nil {
			return "", fmt.Errorf("its %s is not plain data", name)
		}
		if settings, err = sjson.SetRaw(settings, name, string(encoded)); err != nil {
			return "", err
		}
	}
	for _, block := range body.Blocks {
		nested, err := literalSettings(block.Body)
		if err == nil {
			settings, err = sjson.SetRaw(settings, block.Type, nested)
		}
		if err != nil {
			return "", err
		}
	}
	return settings, nil
}
