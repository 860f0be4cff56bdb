package lab

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// A Fleet is a synthetic Pulumi backend, last written a week ago. Every 20th stack, from the first,
// was interrupted: it has a lock from another host, and two pending creates of components.
type Fleet struct {
	Stacks int
	// Resources is the number of cloud resources in each stack, at about 2 kB each.
	Resources int
	// Padding makes each resource larger, by about 280 bytes for each unit.
	Padding int
	Seed    uint64
}

// Write stores the fleet in a folder, and returns the sorted names of the interrupted stacks.
func (f Fleet) Write(t testing.TB, dir string) []string {
	t.Helper()
	return f.generate(func(key, content string, modified time.Time) {
		path := filepath.Join(dir, key)
		WriteFile(t, path, content)
		Check(t, os.Chtimes(path, modified, modified))
	})
}

// Upload is [Fleet.Write] for a bucket on MinIO, which lets an upload set its time.
func (f Fleet) Upload(t testing.TB, bucket Bucket) []string {
	t.Helper()
	var uploads errgroup.Group
	uploads.SetLimit(8)
	interrupted := f.generate(func(key, content string, modified time.Time) {
		header := http.Header{"X-Minio-Source-Mtime": {modified.Format(time.RFC3339)}}
		request := signedRequest(t, "s3", http.MethodPut, bucket.endpoint()+"/"+key, header, content)
		uploads.Go(func() error {
			status, body, err := send(http.DefaultClient, request)
			if err == nil && status != http.StatusOK {
				return fmt.Errorf("upload %s: %s", key, body)
			}
			return err
		})
	})
	Check(t, uploads.Wait())
	return interrupted
}

func (f Fleet) generate(store func(key, content string, modified time.Time)) (interrupted []string) {
	written := time.Now().UTC().Add(-7 * 24 * time.Hour)
	store(".pulumi/meta.yaml", "version: 1\n", written)
	for n := range f.Stacks {
		s := fleetStack{
			random:  rand.New(rand.NewPCG(f.Seed, uint64(n))),
			project: fmt.Sprintf("service%d", n/4), stack: []string{"dev", "test", "staging", "prod"}[n%4],
			time: written.Format(time.RFC3339), interrupted: n%20 == 0, padding: f.Padding,
		}
		name := s.project + "/" + s.stack
		store(".pulumi/stacks/"+name+".json", s.checkpoint(f.Resources), written)
		if s.interrupted {
			store(".pulumi/locks/organization/"+name+"/"+s.uuid()+".json", LockFile(fmt.Sprintf("runner-%d", n), written), written)
			interrupted = append(interrupted, name)
		}
	}
	slices.Sort(interrupted)
	return interrupted
}

// LockFile returns the content of a Pulumi lock taken on another host.
func LockFile(hostname string, taken time.Time) string {
	return fmt.Sprintf(`{"pid":17,"username":"ci","hostname":%q,"timestamp":%q}`, hostname, taken.Format(time.RFC3339Nano))
}

type fleetStack struct {
	random               *rand.Rand
	project, stack, time string
	interrupted          bool
	padding              int
}

func (s fleetStack) urn(token, name string) string {
	return "urn:pulumi:" + s.stack + "::" + s.project + "::" + token + "::" + name
}

func (s fleetStack) hex(digits int) string { return fmt.Sprintf("%016x", s.random.Uint64())[:digits] }

func (s fleetStack) uuid() string {
	return strings.Join([]string{s.hex(8), s.hex(4), "4" + s.hex(3), "8" + s.hex(3), s.hex(12)}, "-")
}

func (s fleetStack) checkpoint(resources int) string {
	const version = "v3.277.0"
	root := s.urn("pulumi:pulumi:Stack", s.project+"-"+s.stack)
	provider, providerID := s.urn("pulumi:providers:aws", "default"), s.uuid()
	var out strings.Builder
	fmt.Fprintf(&out, `{"version":3,"checkpoint":{"stack":"organization/%s/%s","latest":{"manifest":{"time":%q,"magic":"%x","version":%q},`,
		s.project, s.stack, s.time, sha256.Sum256([]byte(version)), version)
	fmt.Fprintf(&out, `"resources":[{"urn":%q,"custom":false,"type":"pulumi:pulumi:Stack"},`, root)
	fmt.Fprintf(&out, `{"urn":%q,"custom":true,"id":%q,"type":"pulumi:providers:aws","inputs":%[3]s,"outputs":%[3]s}`,
		provider, providerID, `{"region":"eu-west-1","version":"7.0.0"}`)
	for i := range resources {
		s.writeQueue(&out, i, root, provider+"::"+providerID)
	}
	out.WriteString("]")
	if s.interrupted {
		const token = "platform:index:Worker"
		const entry = `{"resource":{"urn":%q,"custom":false,"type":%q,"parent":%q},"type":"creating"}`
		fmt.Fprintf(&out, `,"pending_operations":[`+entry+","+entry+"]", s.urn(token, "billing"), token, root, s.urn(token, "mail"), token, root)
	}
	return out.String() + "}}}"
}

func (s fleetStack) writeQueue(out *strings.Builder, index int, parent, provider string) {
	const token = "aws:sqs/queue:Queue"
	name := fmt.Sprintf("queue%d-%s", index, s.hex(7))
	statements := make([]string, 1+s.padding+s.random.IntN(5))
	for i := range statements {
		statements[i] = `{"Effect":"Allow","Action":"sqs:SendMessage","Principal":{"AWS":"arn:aws:iam::111122223333:role/sender-` + s.hex(7) + `"}}`
	}
	properties := fmt.Sprintf(`"name":%q,"policy":%q,"visibilityTimeoutSeconds":%d,"tags":{"Project":%q,"Stack":%q,"Commit":%q}`,
		name, `{"Version":"2012-10-17","Statement":[`+strings.Join(statements, ",")+"]}", 30+s.random.IntN(900), s.project, s.stack, s.hex(12))
	dependencies := "[]"
	if index > 0 {
		dependencies = fmt.Sprintf("[%q]", s.urn(token, fmt.Sprint("queue", s.random.IntN(index))))
	}
	id := "https://sqs.eu-west-1.amazonaws.com/111122223333/" + name
	fmt.Fprintf(out, `,{"urn":%q,"custom":true,"id":%q,"type":%q,"inputs":{"__defaults":["name"],%s},`,
		s.urn(token, fmt.Sprint("queue", index)), id, token, properties)
	fmt.Fprintf(out, `"outputs":{%s,"arn":"arn:aws:sqs:eu-west-1:111122223333:%s","url":%q,"fifoQueue":false},`, properties, name, id)
	fmt.Fprintf(out, `"parent":%q,"provider":%q,"dependencies":%[3]s,"propertyDependencies":{"policy":%[3]s},"created":%[4]q,"modified":%[4]q}`,
		parent, provider, dependencies, s.time)
}
