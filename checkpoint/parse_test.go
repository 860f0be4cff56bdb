package checkpoint_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"stateguard/checkpoint"
)

const (
	stackURN = "urn:pulumi:dev::shop::pulumi:pulumi:Stack::shop-dev"
	body     = `{"manifest":{"time":"2026-03-01T10:00:00+09:00"},` +
		`"resources":[{"urn":"` + stackURN + `","custom":false,"type":"pulumi:pulumi:Stack"}],` +
		`"pending_operations":[{"resource":{"urn":"u","type":"a:b:C","custom":true,"inputs":{"n":"é"}},"type":"creating"}]}`
	stored = `{"version":3,"checkpoint":{"stack":"organization/shop/dev","latest":` + body + `}}`
)

func compress(t *testing.T, compression checkpoint.Compression, from io.Reader) []byte {
	t.Helper()
	var out bytes.Buffer
	var writer io.WriteCloser
	var err error
	if compression == checkpoint.Gzip {
		writer, err = gzip.NewWriterLevel(&out, gzip.BestSpeed)
	} else {
		writer, err = zstd.NewWriter(&out, zstd.WithEncoderLevel(zstd.SpeedFastest))
	}
	check(t, err)
	_, err = io.Copy(writer, from)
	check(t, errors.Join(err, writer.Close()))
	return out.Bytes()
}

func TestSavedFormsReadAlike(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(stored + "\r\n")
		check(t, err)
		return encoded
	}
	var reordered any
	check(t, json.Unmarshal([]byte(stored), &reordered))
	sorted, err := json.MarshalIndent(reordered, "", "\t")
	check(t, err)

	want := parse(t, []byte(stored))
	for name, data := range map[string]string{
		"export":                `{"version":3,"deployment":` + body + `}`,
		"no envelope":           `{"stack":"dev","latest":` + body + `}`,
		"version 4":             `{"features":["taint"],"deployment":` + body + `,"version":4}`,
		"UTF-8 mark":            "\xef\xbb\xbf" + stored,
		"UTF-16 as PowerShell":  utf16(unicode.LittleEndian),
		"UTF-16 big-endian":     utf16(unicode.BigEndian),
		"sorted keys with CRLF": "\r\n" + strings.ReplaceAll(string(sorted), "\n", "\r\n"),
		"capital names":         strings.NewReplacer(`"latest"`, `"Latest"`, `"resources"`, `"RESOURCES"`).Replace(stored),
		"escaped text":          strings.NewReplacer("é", `\u00e9`, `"urn"`, `"\u0075rn"`).Replace(stored),
		"gzip":                  string(compress(t, checkpoint.Gzip, strings.NewReader(stored))),
		"zstd":                  string(compress(t, checkpoint.Zstd, strings.NewReader(stored))),
	} {
		t.Run(name, func(t *testing.T) {
			doc := parse(t, []byte(data))
			got := []string{doc.Name(), doc.Resources[0].URN, doc.Pending[0].Key, doc.Pending[0].Resource.Get("inputs.n").Str}
			if diff := cmp.Diff([]string{"shop/dev", stackURN, want.Pending[0].Key, "é"}, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	zipped := compress(t, checkpoint.Gzip, strings.NewReader(stored))
	for name, test := range map[string]struct {
		data string
		want error
	}{
		"no bytes":          {"", checkpoint.ErrEmpty},
		"white space":       {" \r\n", checkpoint.ErrEmpty},
		"zeros":             {strings.Repeat("\x00", 64), checkpoint.ErrSyntax},
		"an error page":     {"<html>secret-value</html>", checkpoint.ErrSyntax},
		"two documents":     {stored + stored, checkpoint.ErrSyntax},
		"half a gzip":       {string(zipped[:len(zipped)/2]), checkpoint.ErrTruncated},
		"a wrong checksum":  {string(zipped[:len(zipped)-8]) + "\x00\x00\x00\x00" + string(zipped[len(zipped)-4:]), checkpoint.ErrSyntax},
		"other JSON":        {`{"version":4,"serial":1,"resources":[]}`, checkpoint.ErrShape},
		"null":              {`null`, checkpoint.ErrShape},
		"a wrong kind":      {strings.Replace(stored, `"custom":false`, `"custom":"secret-value"`, 1), checkpoint.ErrShape},
		"two resource sets": {strings.Replace(stored, `"resources"`, `"resources":[],"resources"`, 1), checkpoint.ErrShape},
		"a newer version":   {`{"checkpoint":[],"version":5}`, checkpoint.ErrUnsupported},
		"a newer feature":   {`{"version":4,"features":["teleport"],"checkpoint":{}}`, checkpoint.ErrUnsupported},
		"deep nesting":      {`{"x":` + strings.Repeat("[", 1<<20), checkpoint.ErrLimit},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := checkpoint.Parse([]byte(test.data)); !errors.Is(err, test.want) || strings.Contains(err.Error(), "secret-value") {
				t.Errorf("got %v, want %v", err, test.want)
			}
		})
	}
}

func TestOldVersionsAreReadButNotWritten(t *testing.T) {
	for _, data := range []string{`{"version":2,"checkpoint":{"latest":` + body + `}}`, `{"version":0,"checkpoint":{"stack":"dev"}}`} {
		if _, err := parse(t, []byte(data)).Encode(); !errors.Is(err, checkpoint.ErrUnsupported) {
			t.Errorf("%.30s: got %v", data, err)
		}
	}
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte(" "), len(p))), nil }

func TestABombIsRefusedWithoutBeingHeld(t *testing.T) {
	for _, compression := range []checkpoint.Compression{checkpoint.Gzip, checkpoint.Zstd} {
		// Both formats read streams that follow one another as one.
		bomb := bytes.Repeat(compress(t, compression, io.LimitReader(spaces{}, 8<<20)), 2*checkpoint.MaxSize/(8<<20))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := checkpoint.Parse(bomb)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, checkpoint.ErrLimit) || allocated > 64<<20 {
			t.Errorf("%s: got %v after allocating %d MiB", compression, err, allocated>>20)
		}
	}
}

func TestCompressionSurvivesAnEdit(t *testing.T) {
	padded := strings.Replace(stored, `"é"`, `"`+strings.Repeat("x", 1<<20)+`"`, 1) // More than the decoder guesses.
	for _, compression := range []checkpoint.Compression{checkpoint.Gzip, checkpoint.Zstd} {
		doc := parse(t, compress(t, compression, strings.NewReader(padded)))
		doc.Pending = nil
		if again := parse(t, encode(t, doc)); again.Compression != compression || len(again.Pending) != 0 || len(again.Resources) != 1 {
			t.Errorf("%s came back as %+v", compression, again)
		}
	}
}

func TestEncodeAddsWhatIsMissingAndRefusesWhatIsInvalid(t *testing.T) {
	doc := parse(t, []byte(`{"version":3,"deployment":{"pending_operations":[{"resource":{"URN":"u","type":"t"},"type":"creating"}]}}`))
	adopted := doc.Pending[0].Resource.With("taint", "true").WithString("urn", "v")
	doc.Resources, doc.Pending = append(doc.Resources, adopted), nil
	doc.RequireFeaturesOf(adopted)
	want := `{"version":4,"deployment":{"pending_operations":[],"resources":[{"URN":"v","type":"t","taint":true}]},"features":["taint"]}`
	if diff := cmp.Diff(want, string(encode(t, doc))); diff != "" {
		t.Error(diff)
	}
	doc.Resources[0] = adopted.With("replaceWith", `["gone"]`)
	if _, err := doc.Encode(); err == nil || !strings.Contains(err.Error(), "replaceWith names gone") {
		t.Errorf("got %v", err)
	}
}

func TestMalformedAndRepeatedEntries(t *testing.T) {
	const entry = `{"resource":{"urn":"u","type":"t"},"type":"creating"}`
	doc := parse(t, []byte(`{"version":3,"deployment":{"pending_operations":[{},null,7,{"resource":[]},`+entry+`,`+entry+`]}}`))
	keys := map[string]bool{}
	for i, op := range doc.Pending {
		if keys[op.Key] = true; op.Malformed() != (i < 4) {
			t.Errorf("entry %d: Malformed is %v", i, op.Malformed())
		}
	}
	if len(keys) != 6 {
		t.Errorf("six entries have the keys %v", keys)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(stored))
	f.Add([]byte(`{"version":3,"deployment":{"resources":null,"pending_operations":[ {} , 1e-5 ],"snippets":[{"uuid":"\ud83d"}]}}`))
	var envelope struct {
		Version    int
		Deployment any
	}
	envelope.Version, envelope.Deployment = 3, generate(rand.New(rand.NewPCG(3, 4)))
	generated, _ := json.Marshal(envelope)
	f.Add(generated)
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := checkpoint.Parse(data)
		if !bytes.HasPrefix(data, []byte("{")) || errors.Is(err, checkpoint.ErrLimit) {
			return
		}
		if invalid := errors.Is(err, checkpoint.ErrSyntax) || errors.Is(err, checkpoint.ErrTruncated); invalid == json.Valid(data) {
			t.Fatalf("we say %v, and encoding/json says valid=%v", err, json.Valid(data))
		}
		if err != nil || doc.Writable() != nil {
			return
		}
		if len(doc.Check()) == 0 && !bytes.Equal(encode(t, doc), data) {
			t.Fatal("a document with no edits changed")
		}
		if doc.Pending = nil; doc.Mend() == nil && !json.Valid(encode(t, doc)) {
			t.Fatal("an edit broke the JSON")
		}
	})
}
