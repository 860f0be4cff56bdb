// Package props holds resource properties in the form that provider plugins exchange, and converts them
// to and from the form that a state stores.
package props

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"google.golang.org/protobuf/types/known/structpb"
)

// Value is an immutable property value. Its zero value is null. Accessors look through secrets.
type Value struct{ wire *structpb.Value }

// FromWire wraps a plugin's properties. Nil gives null.
func FromWire(s *structpb.Struct) Value {
	if s == nil {
		return Value{}
	}
	return Value{structpb.NewStructValue(s)}
}

// String returns a string value.
func String(s string) Value { return Value{structpb.NewStringValue(s)} }

// Bool returns a boolean value.
func Bool(b bool) Value { return Value{structpb.NewBoolValue(b)} }

// Number returns a numeric value.
func Number(n float64) Value { return Value{structpb.NewNumberValue(n)} }

// List returns a list of items.
func List(items ...Value) Value {
	list := &structpb.ListValue{}
	for _, item := range items {
		list.Values = append(list.Values, item.nonNil())
	}
	return Value{structpb.NewListValue(list)}
}

// Object returns an object with the given fields.
func Object(fields map[string]Value) Value {
	s := &structpb.Struct{Fields: make(map[string]*structpb.Value, len(fields))}
	for key, field := range fields {
		s.Fields[key] = field.nonNil()
	}
	return FromWire(s)
}

func (v Value) nonNil() *structpb.Value {
	if v.wire.GetKind() == nil {
		return structpb.NewNullValue()
	}
	return v.wire
}

// Wire returns an object as a plugin takes it, and nil for any other value.
func (v Value) Wire() *structpb.Struct { return v.open().wire.GetStructValue() }

func (v Value) signature() string {
	return v.wire.GetStructValue().GetFields()[sig.Key].GetStringValue()
}

// open removes the secret marks around v itself.
func (v Value) open() Value {
	for v.IsSecret() {
		v = Value{v.wire.GetStructValue().GetFields()["value"]}
	}
	return v
}

// IsNull reports whether v is null or missing. A sealed secret is not null.
func (v Value) IsNull() bool {
	switch v.open().wire.GetKind().(type) {
	case nil, *structpb.Value_NullValue:
		return !v.IsSealed()
	}
	return false
}

// IsObject reports whether v is an object, other than an asset, an archive or a resource reference.
func (v Value) IsObject() bool { return v.Wire() != nil && !v.IsSpecial() }

// IsSpecial reports whether v is an asset, an archive or a resource reference.
func (v Value) IsSpecial() bool { return v.open().signature() != "" }

// IsList reports whether v is a list.
func (v Value) IsList() bool { return v.open().wire.GetListValue() != nil }

// IsString reports whether v is a string.
func (v Value) IsString() bool {
	_, ok := v.open().wire.GetKind().(*structpb.Value_StringValue)
	return ok
}

// IsEmpty reports whether v is null, or a string, list or object with nothing in it.
func (v Value) IsEmpty() bool {
	return v.Text() == "" && len(v.Items()) == 0 && len(v.Keys()) == 0 && !v.IsSpecial() && !v.IsSealed()
}

// IsZero reports whether v is empty, false or 0: what a provider returns for a setting that it cannot read.
func (v Value) IsZero() bool {
	return v.IsEmpty() || !v.IsString() && (v.Text() == "false" || v.Text() == "0")
}

// Text returns a string, number or boolean as text, a resource reference as its ID, and "" for anything else.
func (v Value) Text() string {
	v = v.open()
	switch kind := v.wire.GetKind().(type) {
	case *structpb.Value_StringValue:
		return kind.StringValue
	case *structpb.Value_NumberValue:
		return strconv.FormatFloat(kind.NumberValue, 'f', -1, 64)
	case *structpb.Value_BoolValue:
		return strconv.FormatBool(kind.BoolValue)
	}
	if v.signature() == sig.ResourceReference {
		return v.Field("id").Text()
	}
	return ""
}

// Items returns the items of a list.
func (v Value) Items() []Value {
	var items []Value
	for _, item := range v.open().wire.GetListValue().GetValues() {
		items = append(items, Value{item})
	}
	return items
}

// Keys returns an object's keys in order, without bookkeeping such as __defaults.
func (v Value) Keys() []string {
	if !v.IsObject() {
		return nil
	}
	keys := slices.Sorted(maps.Keys(v.Wire().GetFields()))
	return slices.DeleteFunc(keys, func(key string) bool { return strings.HasPrefix(key, "__") })
}

// Field returns one field of an object. A field of a sealed secret is sealed too.
func (v Value) Field(key string) Value {
	if v.IsSealed() {
		return v
	}
	return Value{v.Wire().GetFields()[key]}
}

// At follows a dotted path. A number picks a list's item; a name passes through a list, and gives a list
// if that has several items.
func (v Value) At(path string) Value {
	if field := v.Field(path); !field.IsNull() {
		return field
	}
	step, rest, more := strings.Cut(path, ".")
	next := v.Field(step)
	if v.IsList() {
		items := v.Items()
		index, err := strconv.Atoi(step)
		if err != nil {
			return across(items, path)
		}
		if index >= 0 && index < len(items) {
			next = items[index]
		}
	}
	if more && !next.IsNull() {
		return next.At(rest)
	}
	return next
}

func across(items []Value, path string) Value {
	if len(items) == 1 {
		return items[0].At(path)
	}
	var found []Value
	for _, item := range items {
		found = append(found, item.At(path).Each()...)
	}
	return List(found...)
}

// Each returns the items of a list, nothing for null, and any other value alone.
func (v Value) Each() []Value {
	if v.IsList() || v.IsNull() {
		return v.Items()
	}
	return []Value{v}
}

// Fields returns all fields of an object, bookkeeping included, in a map that the caller may change.
func (v Value) Fields() map[string]Value {
	fields := map[string]Value{}
	for key, field := range v.Wire().GetFields() {
		fields[key] = Value{field}
	}
	return fields
}

// With returns an object with one field set.
func (v Value) With(key string, field Value) Value {
	fields := v.Fields()
	fields[key] = field
	return Object(fields)
}

// Without returns an object that lacks the given fields.
func (v Value) Without(keys ...string) Value {
	fields := v.Fields()
	for _, key := range keys {
		delete(fields, key)
	}
	return Object(fields)
}

// mapChildren applies f to each item or field.
func (v Value) mapChildren(f func(Value) Value) Value {
	switch {
	case v.IsList():
		items := v.Items()
		for i := range items {
			items[i] = f(items[i])
		}
		return List(items...)
	case v.Wire() != nil:
		fields := v.Fields()
		for key := range fields {
			fields[key] = f(fields[key])
		}
		return Object(fields)
	}
	return v
}

func (v Value) children() []Value {
	return slices.AppendSeq(v.Items(), maps.Values(v.Fields()))
}

// Bare returns v without secret marks and without __defaults: fit to be a function's argument.
func (v Value) Bare() Value {
	if v = v.open(); v.IsObject() {
		v = v.Without("__defaults")
	}
	return v.mapChildren(Value.Bare)
}

// Strings returns every non-empty string in v.
func (v Value) Strings() []string {
	if v.IsString() && v.Text() != "" {
		return []string{v.Text()}
	}
	var all []string
	for _, item := range v.Items() {
		all = append(all, item.Strings()...)
	}
	for _, key := range v.Keys() {
		all = append(all, v.Field(key).Strings()...)
	}
	return all
}
