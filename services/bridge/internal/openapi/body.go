package openapi

import (
	"errors"
	"fmt"
	"maps"
	"mime"
	"slices"
	"strings"
)

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

// body says how the argument `body` becomes a request's body.
type body struct {
	argument, mediaType string
	// encoding gives the styles of a form's fields.
	encoding object
}

func (in *inputs) addBody(declared any) (*body, error) {
	source, err := in.resolve(declared)
	content := field[object](source, "content")
	if err != nil || len(content) == 0 {
		return nil, err
	}
	mediaType, media := preferredMedia(content)
	schema := media["schema"]
	target, err := in.resolve(schema)
	if err != nil {
		return nil, err
	}
	switch {
	case target["format"] == "binary" && !isText(mediaType):
		return nil, errors.New("its body is a file, and only JSON, forms and text can be sent")
	case mediaType == "":
		return nil, fmt.Errorf("its body is %s, and only JSON, forms and text can be sent", strings.Join(slices.Sorted(maps.Keys(content)), " or "))
	case isText(mediaType) && target["type"] != "string":
		schema = object{"type": "string", "contentMediaType": mediaType}
	case strings.Contains(mediaType, "*"):
		mediaType = jsonType
	}
	argument, err := in.add("body", schema, source, field[bool](source, "required"))
	return &body{argument: argument, mediaType: mediaType, encoding: field[object](media, "encoding")}, err
}

// preferredMedia picks, of the forms that a value may take, the one that arguments fit best.
func preferredMedia(content object) (mediaType string, media object) {
	offered := slices.Sorted(maps.Keys(content))
	for _, fits := range []func(string) bool{
		func(mediaType string) bool { return essence(mediaType) == jsonType },
		isJSON,
		func(mediaType string) bool { return essence(mediaType) == formType },
		isText,
	} {
		if i := slices.IndexFunc(offered, fits); i >= 0 {
			return offered[i], field[object](content, offered[i])
		}
	}
	return "", nil
}

func essence(mediaType string) string {
	essence, _, _ := mime.ParseMediaType(mediaType)
	return essence
}

func isJSON(mediaType string) bool {
	essence := essence(mediaType)
	return essence == jsonType || essence == "*/*" || strings.HasSuffix(essence, "+json")
}

func isText(mediaType string) bool { return strings.HasPrefix(essence(mediaType), "text/") }

func (b *body) encode(value any) ([]byte, error) {
	if isJSON(b.mediaType) {
		return marshal(value)
	}
	fields, isForm := value.(object)
	if !isForm {
		return []byte(scalar(value)), nil
	}
	var pairs []pair
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		encoding := field[object](b.encoding, name)
		p, err := newParameter(name, inQuery, encoding)
		if err != nil {
			return nil, fmt.Errorf("the form cannot have the field %q", name)
		}
		_, isObject := fields[name].(object)
		p.asJSON = isObject && encoding["style"] == nil && encoding["explode"] == nil
		pairs = append(pairs, p.pairs(fields[name])...)
	}
	return []byte(joinPairs(pairs, "&")), nil
}
