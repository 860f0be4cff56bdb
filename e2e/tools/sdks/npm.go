package sdks

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path"
	"regexp"
	"strings"
)

var (
	resourceToken = regexp.MustCompile(`__pulumiType = '([^']+)'`)
	functionToken = regexp.MustCompile(`runtime\.invoke\("([^"]+)"`)
	aliasToken    = regexp.MustCompile(`\{ type: "([^"]+)" \}`)
	opening       = regexp.MustCompile(`^(?:export )?(?:declare )?(namespace|interface|class) (\w+).*\{$`)
	property      = regexp.MustCompile(`^(?:readonly )?"?([\w$-]+)"?(\??): (.*)`)
	sharedType    = regexp.MustCompile(`\b(?:in|out)puts\.[\w.]+`)
)

// readArchive reads a generated Node.js SDK: tokens from its code, and properties from its declarations.
func readArchive(name string) (*SDK, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	all := shapes{}
	sdk := &SDK{Config: all.named("package/provider.ProviderArgs"), Resources: map[string]Member{}, Functions: map[string]Member{}}
	sdk.Imports = map[string]string{}
	imports := map[string]string{} // by module
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			for token, module := range sdk.Imports {
				sdk.Imports[token] = imports[module]
			}
			return sdk, nil
		}
		if err != nil {
			return nil, err
		}
		if path.Ext(header.Name) != ".ts" && path.Ext(header.Name) != ".js" {
			continue
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
		if module, ok := strings.CutSuffix(header.Name, ".d.ts"); ok {
			all.declare(module, string(content))
			imports[module] = importSection(string(content))
		} else {
			sdk.addMember(all, strings.TrimSuffix(header.Name, ".js"), string(content))
		}
	}
}

func (sdk *SDK) addMember(all shapes, module, code string) {
	declared := func(token, suffix string) *Shape {
		name := token[strings.LastIndexByte(token, ':')+1:]
		return all.named(module + "." + strings.ToUpper(name[:1]) + name[1:] + suffix)
	}
	if match := functionToken.FindStringSubmatch(code); match != nil {
		sdk.Functions[match[1]] = Member{declared(match[1], "Args"), declared(match[1], "Result")}
	}
	match := resourceToken.FindStringSubmatch(code)
	if match == nil {
		return
	}
	member := Member{declared(match[1], "Args"), declared(match[1], "")}
	sdk.Resources[match[1]], sdk.Imports[match[1]] = member, module // Its declarations may come later.
	for _, alias := range aliasToken.FindAllStringSubmatch(code, -1) {
		if _, current := sdk.Resources[alias[1]]; !current {
			sdk.Resources[alias[1]] = member
		}
	}
}

func importSection(declarations string) string {
	_, section, _ := strings.Cut(declarations, " * ## Import")
	section, _, _ = strings.Cut(section, "\n */")
	return strings.Clone(strings.NewReplacer("\n * ", "\n", "\n *", "\n").Replace(section))
}

// declare reads a declaration file. The compiler's output has one item on a line, four spaces to a level.
func (all shapes) declare(module, text string) {
	if kind, shared := strings.CutPrefix(module, "package/types/"); shared {
		module = kind + "s"
	}
	names, fieldDepth := []string{module}, -1
	for line := range strings.Lines(text) {
		item := strings.TrimSpace(line)
		if item == "" || item[0] == '*' || item[0] == '/' {
			continue
		}
		depth := (len(line) - len(strings.TrimLeft(line, " "))) / 4
		if match := opening.FindStringSubmatch(item); match != nil && depth < len(names) {
			names, fieldDepth = append(names[:depth+1], match[2]), -1
			if match[1] != "namespace" {
				fieldDepth = depth + 1
			}
		} else if match := property.FindStringSubmatch(item); match != nil && depth == fieldDepth {
			all.named(strings.Join(names, ".")).Fields[match[1]] = Field{all.ofType(match[3]), match[2] == ""}
		}
	}
}

func (all shapes) ofType(expression string) *Shape {
	if name := sharedType.FindString(expression); name != "" {
		return all.named(name)
	}
	if strings.HasSuffix(expression, "{") || strings.HasPrefix(expression, "any") || strings.Contains(expression, "<any") {
		return &Shape{Open: true}
	}
	return nil
}
