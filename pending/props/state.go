package props

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"google.golang.org/protobuf/types/known/structpb"
)

// Cipher encrypts or decrypts one secret's JSON.
type Cipher func(string) (string, error)

// FromState decodes properties as a state stores them. Empty input gives null. A secret that decrypt
// cannot open stays sealed: the rest of the value is usable, and the first such error comes with it.
func FromState(raw string, decrypt Cipher) (Value, error) {
	if raw == "" {
		return Value{}, nil
	}
	var tree any
	if err := json.Unmarshal([]byte(raw), &tree); err != nil {
		// The parser's message would quote the text, which may be a secret.
		return sealed(), errors.New("a property is not valid JSON")
	}
	wire, err := structpb.NewValue(tree)
	if err != nil {
		return sealed(), errors.New("a property is not valid text")
	}
	var first error
	var walk func(Value) Value
	walk = func(v Value) Value {
		if !v.IsSecret() {
			return v.mapChildren(walk)
		}
		opened, err := openStored(v.wire.GetStructValue().GetFields(), decrypt)
		if first == nil {
			first = err
		}
		return opened
	}
	value := walk(Value{wire})
	return value, first
}

func openStored(fields map[string]*structpb.Value, decrypt Cipher) (Value, error) {
	plain := fields["plaintext"].GetStringValue()
	if ciphertext, ok := fields["ciphertext"]; ok {
		var err error
		if plain, err = decrypt(ciphertext.GetStringValue()); err != nil {
			return sealed(), err
		}
	}
	// A secret inside a secret is stored unencrypted, under the same key.
	inner, err := FromState(plain, func(s string) (string, error) { return s, nil })
	if err != nil {
		return sealed(), err
	}
	return Secret(inner), nil
}

// ToState encodes v as a state stores it. encrypt is called only if v holds a secret.
func (v Value) ToState(encrypt Cipher) ([]byte, error) {
	var first error
	var walk func(Value) Value
	walk = func(v Value) Value {
		if !v.IsSecret() {
			return v.mapChildren(walk)
		}
		ciphertext, err := v.encrypted(encrypt)
		if first == nil {
			first = err
		}
		return Object(map[string]Value{sig.Key: String(sig.Secret), "ciphertext": String(ciphertext)})
	}
	stored := walk(v)
	if first != nil {
		return nil, first
	}
	return stored.marshal()
}

func (v Value) encrypted(encrypt Cipher) (string, error) {
	if v.HasSealed() {
		return "", errors.New("a secret could not be decrypted")
	}
	plain, err := v.RevealedJSON()
	if err != nil {
		return "", err
	}
	return encrypt(string(plain))
}

// RevealedJSON returns v as plain JSON, secrets included.
func (v Value) RevealedJSON() ([]byte, error) { return v.Revealed().marshal() }

func (v Value) marshal() ([]byte, error) {
	raw, err := json.Marshal(v.nonNil().AsInterface())
	if err != nil {
		return nil, fmt.Errorf("encoding properties: %w", err)
	}
	return raw, nil
}
