package props_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"stateguard/pending/props"
)

func encrypt(s string) (string, error) { return base64.StdEncoding.EncodeToString([]byte(s)), nil }

func decrypt(s string) (string, error) {
	plain, err := base64.StdEncoding.DecodeString(s)
	return string(plain), err
}

func stored(key, text string) string {
	quoted, _ := json.Marshal(text)
	return `{"4dabf18193072939515e22adb298388d":"1b47061264138c4ac30d75fd1eb44270","` + key + `":` + string(quoted) + `}`
}

func secret(plain string) string {
	ciphertext, _ := encrypt(plain)
	return stored("ciphertext", ciphertext)
}

func parse(t *testing.T, raw string) props.Value {
	t.Helper()
	v, err := props.FromState(raw, decrypt)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func expectState(t *testing.T, want string, v props.Value) {
	t.Helper()
	got, err := v.ToState(encrypt)
	if diff := cmp.Diff(want, string(got)); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestStoredSecrets(t *testing.T) {
	nested := secret(`{"inner":` + stored("ciphertext", `"deep"`) + `}`)
	v := parse(t, `{"a":`+secret(`"x"`)+`,"b":[`+stored("plaintext", `7`)+`],"c":`+nested+`}`)
	if got := v.At("a").Text() + v.At("b.0").Text() + v.At("c.inner").Text(); got != "x7deep" {
		t.Errorf("the secrets read as %q", got)
	}
	expectState(t, `{"a":`+secret(`"x"`)+`,"b":[`+secret(`7`)+`],"c":`+secret(`{"inner":"deep"}`)+`}`, v)
}

func TestASecretThatCannotBeOpenedIsNeitherEmptyNorWritten(t *testing.T) {
	noKey := errors.New("no key")
	v, err := props.FromState(`{"name":"a","spec":`+secret(`{"x":1}`)+`}`, func(string) (string, error) { return "", noKey })
	if !errors.Is(err, noKey) || v.At("name").Text() != "a" || !v.At("spec.x").IsSealed() || v.At("spec").IsEmpty() {
		t.Errorf("got %v, %v", v, err)
	}
	if raw, err := v.ToState(encrypt); err == nil {
		t.Errorf("it was written as %s", raw)
	}
}

func TestADamagedSecretIsNotQuoted(t *testing.T) {
	if _, err := props.FromState(secret(`hunter2`), decrypt); err == nil || strings.Contains(err.Error(), "'h'") {
		t.Errorf("got %v", err)
	}
}

func TestSecretLike(t *testing.T) {
	model := parse(t, `{"whole":`+secret(`{}`)+`,"part":{"a":`+secret(`1`)+`},"list":[`+secret(`1`)+`],"absent":`+secret(`1`)+`}`)
	v := parse(t, `{"whole":{"a":1},"part":{"a":1,"b":2},"list":[1,2],"other":3}`)
	expectState(t, `{"list":`+secret(`[1,2]`)+`,"other":3,"part":{"a":`+secret(`1`)+`,"b":2},"whole":`+secret(`{"a":1}`)+`}`, v.SecretLike(model))
}

func TestAnAssetThatHoldsASecretStaysAnAsset(t *testing.T) {
	const asset = `{"4dabf18193072939515e22adb298388d":"c44067f5952c0a294b673a41bacd8c17","text":"key=hunter2"}`
	expectState(t, `{"code":`+secret(asset)+`}`, parse(t, `{"code":`+asset+`}`).SecretWhereHolding([]string{"hunter2"}))
}

func FuzzRoundTrip(f *testing.F) {
	f.Add(`{"a":[1.5,null,true,{"b":` + secret(`["x"]`) + `}],"":"\u00e9"}`)
	f.Fuzz(func(t *testing.T, raw string) {
		v, err := props.FromState(raw, decrypt)
		if err != nil {
			return
		}
		once, err := v.ToState(encrypt)
		if err != nil {
			t.Fatal(err)
		}
		again := parse(t, string(once))
		if expectState(t, string(once), again); again.HasSecret() != v.HasSecret() {
			t.Errorf("%s lost or gained a secret", raw)
		}
	})
}
