package props

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
)

// Secret marks v as secret.
func Secret(v Value) Value {
	if v.IsSecret() {
		return v
	}
	return Object(map[string]Value{sig.Key: String(sig.Secret), "value": v})
}

// sealed stands for a secret that could not be decrypted.
func sealed() Value {
	return Object(map[string]Value{sig.Key: String(sig.Secret), "sealed": Bool(true)})
}

// IsSecret reports whether v itself is marked secret.
func (v Value) IsSecret() bool { return v.signature() == sig.Secret }

// IsSealed reports whether v is a secret that could not be decrypted.
func (v Value) IsSealed() bool {
	return v.IsSecret() && v.wire.GetStructValue().GetFields()["sealed"].GetBoolValue()
}

// HasSecret reports whether any part of v is secret.
func (v Value) HasSecret() bool {
	return v.IsSecret() || slices.ContainsFunc(v.children(), Value.HasSecret)
}

// HasSealed reports whether any part of v could not be decrypted.
func (v Value) HasSealed() bool {
	return v.IsSealed() || slices.ContainsFunc(v.children(), Value.HasSealed)
}

// Revealed returns v without its secret marks.
func (v Value) Revealed() Value { return v.open().mapChildren(Value.Revealed) }

// Secrets returns the text of every secret string and number in v, but for those that v also holds in the
// open. A whole object is often secret because of one field.
func (v Value) Secrets() []string {
	var secrets []string
	public := map[string]bool{"": true, "true": true, "false": true}
	var walk func(Value)
	walk = func(v Value) {
		if v.IsSecret() {
			secrets = append(append(secrets, v.Text()), v.Strings()...)
			return
		}
		public[v.Text()] = true
		for _, child := range v.children() {
			walk(child)
		}
	}
	walk(v)
	slices.Sort(secrets)
	return slices.DeleteFunc(slices.Compact(secrets), func(text string) bool { return public[text] })
}

// SecretLike marks each field of v secret whose namesake in model holds a secret, as Pulumi's engine does.
func (v Value) SecretLike(model Value) Value {
	switch {
	case v.IsSecret() || v.IsNull():
		return v
	case v.IsObject() && model.IsObject() && !model.IsSecret():
		fields := v.Fields()
		for key, field := range fields {
			fields[key] = field.SecretLike(model.Field(key))
		}
		return Object(fields)
	case model.HasSecret():
		return Secret(v)
	}
	return v
}

// SecretWhereHolding marks each string of v secret that holds one of the texts.
func (v Value) SecretWhereHolding(texts []string) Value {
	holds := func(s string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(s, text) })
	}
	switch {
	case v.IsSecret() || len(texts) == 0:
		return v
	case v.IsString() && holds(v.Text()), v.IsSpecial() && slices.ContainsFunc(v.Without(sig.Key).Strings(), holds):
		return Secret(v)
	case v.IsSpecial():
		return v
	}
	return v.mapChildren(func(child Value) Value { return child.SecretWhereHolding(texts) })
}
