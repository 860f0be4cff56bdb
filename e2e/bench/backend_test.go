package bench

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"stateguard/e2e/lab"
	"stateguard/fixtures"
)

// The fleet's first stack is an interrupted one, and its second is clean.
const (
	interrupted = "organization/service0/dev"
	clean       = "organization/service0/test"
)

// A backend is a generated file backend, with a shell whose Pulumi uses it.
type backend struct {
	*lab.Shell
	dir string
}

func newBackend(b *testing.B, fill func(dir string)) backend {
	b.Helper()
	dir := b.TempDir()
	fill(dir)
	return backend{Shell: lab.NewShell(b).With("PULUMI_BACKEND_URL=file://" + dir), dir: dir}
}

// newFleet gives each checkpoint a form, and the sidecar that Pulumi would have written beside it.
func newFleet(b *testing.B, fleet lab.Fleet, form string) backend {
	b.Helper()
	return newBackend(b, func(dir string) {
		fleet.Write(b, dir)
		paths, err := filepath.Glob(filepath.Join(dir, ".pulumi/stacks/*/*.json"))
		lab.Check(b, err)
		for _, path := range paths {
			data, suffix := reform(b, []byte(lab.ReadFile(b, path)), form)
			lab.Check(b, os.Remove(path))
			lab.WriteFile(b, path+suffix, string(data))
			sum := md5.Sum(data)
			lab.WriteFile(b, path+suffix+".attrs", fmt.Sprintf(`{"user.content_type":"text/plain","md5":%q}`, base64.StdEncoding.EncodeToString(sum[:])))
			lab.Check(b, os.Chtimes(path+suffix, time.Time{}, time.Now().Add(-7*24*time.Hour)))
		}
	})
}

func reform(b *testing.B, data []byte, form string) (result []byte, suffix string) {
	b.Helper()
	var out bytes.Buffer
	var writer io.WriteCloser
	switch form {
	case "indented":
		lab.Check(b, json.Indent(&out, data, "", "    "))
		return out.Bytes(), ""
	case "gzip":
		writer, suffix = gzip.NewWriter(&out), ".gz"
	case "zstd":
		writer, _ = zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1))
		suffix = ".zst"
	default:
		return data, ""
	}
	_, err := writer.Write(data)
	lab.Check(b, err)
	lab.Check(b, writer.Close())
	return out.Bytes(), suffix
}

// resettable returns a function that puts the backend back as it is now.
func (k backend) resettable() func() {
	original := filepath.Join(k.T.TempDir(), "original")
	k.Must("/bin/cp", "-a", k.dir, original)
	return func() {
		lab.Check(k.T, os.RemoveAll(k.dir))
		k.Must("/bin/cp", "-a", original, k.dir)
	}
}

// newCrash is a project whose stack has recorded resources and pending creates, all of which are in a cloud with the given latency.
func newCrash(b *testing.B, recorded, pending int, latency time.Duration) backend {
	b.Helper()
	cloud, stack := fixtures.Cloud{Dir: b.TempDir()}, fixtures.NewStack("shop", "dev")
	for i := range recorded + pending {
		name := fmt.Sprint("bucket", i)
		inputs := fixtures.Generated(fmt.Sprintf("%s-a%06x", name, i))
		object, resource := cloud.Make(fixtures.Bucket, inputs), stack.Declare(fixtures.Bucket, name, inputs)
		if lab.Check(b, cloud.Put(object)); i < recorded {
			stack.Record(resource, object)
		} else {
			stack.Interrupt("creating", resource)
		}
	}
	lab.Check(b, cloud.Break(fixtures.Faults{Latency: latency}))
	k := newBackend(b, func(dir string) {
		_, err := stack.Write(dir)
		lab.Check(b, err)
		_, err = stack.Lock(dir, "dead", fixtures.Holder{PID: 7, Hostname: "gone", Timestamp: time.Now()})
		lab.Check(b, err)
	})
	env, err := cloud.Install()
	lab.Check(b, err)
	k.Shell = k.With(env...).With("PULUMI_STACK=dev", "PATH="+filepath.Join(cloud.Dir, "bin")+":"+k.Env.Get("PATH"))
	lab.WriteFile(b, filepath.Join(k.Dir, "Pulumi.yaml"), "name: shop\nruntime: yaml\n")
	return k
}
