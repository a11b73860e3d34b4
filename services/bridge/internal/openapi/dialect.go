package openapi

import (
	"maps"
	"slices"
)

// maxInheritance is how far up allOf the read-only properties are looked for.
const maxInheritance = 4

// fromDialect says in JSON Schema what source says in OpenAPI's own words, or with the slips that
// are common in real descriptions. Those of 3.0 are heeded in 3.1 too, where they mean nothing else.
func fromDialect(schema, source object) object {
	for flag, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		exclusive, isFlag := schema[flag].(bool)
		if isFlag {
			delete(schema, flag)
		}
		if exclusive && schema[bound] != nil {
			schema[flag] = schema[bound]
			delete(schema, bound)
		}
	}
	for _, keyword := range []string{"required", "examples", "allOf", "anyOf", "oneOf"} {
		if len(field[[]any](schema, keyword)) == 0 {
			delete(schema, keyword)
		}
	}
	if example := source["example"]; example != nil && schema["examples"] == nil {
		schema["examples"] = []any{example}
	}
	// A discriminator tells apart choices that may look alike, where oneOf would refuse them all.
	if source["discriminator"] != nil && schema["oneOf"] != nil && schema["anyOf"] == nil {
		schema["anyOf"] = schema["oneOf"]
		delete(schema, "oneOf")
	}
	if field[bool](source, "nullable") {
		return orNull(schema)
	}
	return schema
}

func orNull(schema object) object {
	kind := field[string](schema, "type")
	composed := schema["allOf"] != nil || schema["anyOf"] != nil || schema["oneOf"] != nil
	if kind == "" || kind == "null" || composed {
		return object{"anyOf": []any{schema, object{"type": "null"}}}
	}
	schema["type"] = []any{kind, "null"}
	if choices := field[[]any](schema, "enum"); choices != nil && !slices.Contains(choices, nil) {
		schema["enum"] = append(slices.Clone(choices), nil)
	}
	return schema
}

// isReadOnly reports whether a property is only ever sent by the API, and so is no input.
func (d *document) isReadOnly(property any) bool {
	own, _ := property.(object)
	target, _ := d.resolve(property) // a broken reference is reported when it is converted
	return field[bool](own, "readOnly") || field[bool](target, "readOnly")
}

// readOnly names a schema's read-only properties, with those that it inherits.
func (d *document) readOnly(source object, depth int) map[string]bool {
	names := map[string]bool{}
	for name, property := range field[object](source, "properties") {
		if d.isReadOnly(property) {
			names[name] = true
		}
	}
	for _, part := range field[[]any](source, "allOf") {
		if parent, err := d.resolve(part); err == nil && depth < maxInheritance {
			maps.Copy(names, d.readOnly(parent, depth+1))
		}
	}
	return names
}

// omit stops a converted schema, and the parts that it is made of, from requiring some properties.
func omit(schema object, names map[string]bool) {
	required := slices.DeleteFunc(slices.Clone(field[[]any](schema, "required")), func(name any) bool {
		text, _ := name.(string)
		return names[text]
	})
	if delete(schema, "required"); len(required) > 0 {
		schema["required"] = required
	}
	for _, part := range field[[]any](schema, "allOf") {
		if part, ok := part.(object); ok {
			omit(part, names)
		}
	}
}
