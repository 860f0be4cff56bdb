// Package yamlfile reads the YAML files that users write for stateguard: strictly, and with errors in their terms.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"stateguard/internal/text"
)

// Read returns as UTF-8 the content of a file of at most limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	return text.Decode(content)
}

// Decode fills into from the one document in content. An error about a key refers the user to manual.
func Decode(content []byte, into any, manual string) error {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	if err := decoder.Decode(into); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return explain(err, manual)
	}
	if !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return errors.New("it holds more than one YAML document; join them into one")
	}
	return nil
}

// RequireValues refuses a key that a template or an edit left empty, which would silently take the laxer default.
func RequireValues(content []byte) error {
	var tree yaml.Node
	if err := yaml.Unmarshal(content, &tree); err != nil {
		return err
	}
	return requireValues(&tree)
}

func requireValues(node *yaml.Node) error {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 && child.Tag == "!!null" {
			return fmt.Errorf("line %d: %s has no value; give it one, or remove it", node.Content[i-1].Line, node.Content[i-1].Value)
		}
		if err := requireValues(child); err != nil {
			return err
		}
	}
	return nil
}

func explain(err error, manual string) error {
	mismatch, ok := errors.AsType[*yaml.TypeError](err)
	if !ok {
		if cause, isSyntax := strings.CutPrefix(err.Error(), "yaml: "); isSyntax {
			return fmt.Errorf("it is not valid YAML: %s; look for a tab, a non-breaking space or pasted text that does not belong", cause)
		}
		return err
	}
	message := strings.Join(mismatch.Errors, "; ")
	message = regexp.MustCompile(`field (\S+) not found in type [^\s;]+`).ReplaceAllString(message, `unknown key "$1"`)
	message = regexp.MustCompile("cannot unmarshal !!str (`[^`]*`) into int").ReplaceAllString(message, "$1 must be a number, without quotes")
	message = regexp.MustCompile("cannot unmarshal !!\\w+( `[^`]*`)? into [^\\s;]+").ReplaceAllString(message, "the value${1} is of the wrong kind")
	return fmt.Errorf("%s; %s lists the keys", message, manual)
}
