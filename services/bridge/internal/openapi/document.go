package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/toolquay/toolquay/internal/saved"
)

const (
	maxDocumentMiB = 32
	// maxRefChain bounds references that lead straight to other references.
	maxRefChain = 32
)

// document is a description as plain JSON values. Typed loaders refuse a whole description for one
// broken reference, and round its numbers; here a fault spoils only the operations that meet it.
type document struct {
	root object
	// v30 is set for OpenAPI 3.0, whose schemas are not quite JSON Schema.
	v30 bool
}

type object = map[string]any

// field returns an object's member, or the zero value if it is absent or of another type.
func field[T any](parent object, key string) T {
	value, _ := parent[key].(T)
	return value
}

func parseDocument(file io.Reader) (*document, error) {
	text, err := saved.Text(file, maxDocumentMiB)
	if err != nil {
		return nil, err
	}
	value, err := parseJSONOrYAML(text)
	if err != nil {
		return nil, fmt.Errorf("it is neither JSON nor YAML: %w", err)
	}

	root, _ := value.(object)
	version := strings.TrimSpace(fmt.Sprint(root["openapi"])) + "."
	switch {
	case root["swagger"] != nil:
		return nil, errors.New("it is Swagger 2.0; convert it to OpenAPI 3.0 or 3.1")
	case root["openapi"] == nil:
		return nil, errors.New("it has no `openapi` field, so it is not an OpenAPI description")
	case version == "3." || strings.HasPrefix(version, "3.0."): // YAML reads a bare 3.0 as a number
		return &document{root: root, v30: true}, nil
	case strings.HasPrefix(version, "3.1."):
		return &document{root: root}, nil
	default:
		return nil, fmt.Errorf("it is OpenAPI %v, and only 3.0 and 3.1 are read", root["openapi"])
	}
}

func parseJSONOrYAML(text []byte) (any, error) {
	if !json.Valid(text) { // taking out comments needs many times the memory of the text
		standard, err := saved.JSON(text)
		if err != nil {
			return parseYAML(text)
		}
		text = standard
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(text))
}

// parseYAML reads the one document that is not empty.
func parseYAML(text []byte) (found any, _ error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		if unfoldedBytes(&node, map[*yaml.Node]int{}) > maxDocumentMiB<<20 {
			return nil, fmt.Errorf("its aliases unfold to more than %d MiB", maxDocumentMiB)
		}
		keepToJSON(&node)
		var value any
		switch err := node.Decode(&value); {
		case err != nil:
			return nil, err
		case value != nil && found != nil:
			return nil, fmt.Errorf("a second document starts at line %d", node.Line)
		case value != nil:
			found = value
		}
	}
}

// unfoldedBytes is how much text a node stands for, up to just past the limit. The library bounds
// how many nodes aliases repeat, but not how long they are.
func unfoldedBytes(node *yaml.Node, anchored map[*yaml.Node]int) int {
	if node.Kind == yaml.AliasNode {
		return anchored[node.Alias]
	}
	size := len(node.Value)
	for _, child := range node.Content {
		size = min(size+unfoldedBytes(child, anchored), maxDocumentMiB<<20+1)
	}
	if node.Anchor != "" {
		anchored[node] = size
	}
	return size
}

// keepToJSON has keys such as 200, and values such as 2024-01-31, read as the strings they are meant for.
func keepToJSON(node *yaml.Node) {
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		if child.Kind == yaml.ScalarNode && (isKey && child.Tag != "!!merge" || child.Tag == "!!timestamp") {
			child.Tag = "!!str"
		}
		keepToJSON(child)
	}
}

// lookup returns what a reference points to.
func (d *document) lookup(ref string) (any, error) {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil, fmt.Errorf("it refers to %q, and only JSON pointers within the description are followed", ref)
	}
	if unescaped, err := url.PathUnescape(pointer); err == nil {
		pointer = unescaped
	}
	var value any = d.root
	for token := range strings.SplitSeq(pointer, "/") {
		if value = step(value, pointerEscapes.Replace(token)); value == nil {
			return nil, fmt.Errorf("it refers to %q, which does not exist", ref)
		}
	}
	return value, nil
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func step(parent any, token string) any {
	if list, ok := parent.([]any); ok {
		if i, err := strconv.Atoi(token); err == nil && 0 <= i && i < len(list) {
			return list[i]
		}
	}
	members, _ := parent.(object)
	return members[token]
}

// resolve follows references to an object. It is nil if value is not one.
func (d *document) resolve(value any) (object, error) {
	for range maxRefChain {
		members, _ := value.(object)
		ref := field[string](members, "$ref")
		if ref == "" {
			return members, nil
		}
		var err error
		if value, err = d.lookup(ref); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("its references go round in a circle")
}
