package terraform

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"stateguard/backends"
)

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

type files = map[string]string

// writeTree returns a new directory named "infra".
func writeTree(t *testing.T, tree files) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "infra")
	for name, content := range tree {
		path := filepath.Join(root, name)
		same(t, "the error", os.MkdirAll(filepath.Dir(path), 0o700), nil)
		same(t, "the error", os.WriteFile(path, []byte(content), 0o600), nil)
	}
	return root
}

func initialised(kind, settings string) string {
	return `{"version":3,"backend":{"type":"` + kind + `","config":{` + settings + `}}}`
}

const (
	record    = ".terraform/terraform.tfstate"
	inS3      = `"bucket":"b","key":"net/s.tfstate","region":"eu-west-1","access_key":"k","secret_key":"SECRET","dynamodb_table":null`
	s3Address = "s3://b/net/s.tfstate?region=eu-west-1"
)

// addresses maps each stack's name to its state's address, or to its error.
func addresses(root string, stacks []*Stack) map[string]string {
	found := map[string]string{}
	for _, stack := range stacks {
		found[stack.name] = strings.TrimPrefix(stack.Address(), must(backends.OpenLocal(root)).URL()+"/")
		if stack.Err() != nil {
			found[stack.name] = "error: " + stack.Err().Error()
		}
	}
	return found
}

func TestDirectoriesLeadToTheirStates(t *testing.T) {
	t.Setenv("AWS_PROFILE", "")
	for name, test := range map[string]struct {
		tree files
		env  []string
		want map[string]string
	}{
		"no backend": {files{"main.tf": ""}, nil, files{"infra/default": "terraform.tfstate"}},
		"a local workspace": {
			files{"main.tf": "", ".terraform/environment": "\ufeffdev\r\n"}, nil,
			files{"infra/dev": "terraform.tfstate.d/dev/terraform.tfstate"},
		},
		"broken code": {files{"main.tf": "backend {", record: initialised("s3", inS3)}, nil, files{"infra/default": s3Address}},
		"an S3 workspace": {
			files{"data/terraform.tfstate": initialised("s3", inS3)}, []string{"TF_DATA_DIR=data", "TF_WORKSPACE=dev"},
			files{"infra/dev": "s3://b/env:/dev/net/s.tfstate?region=eu-west-1"},
		},
		"no workspace prefix": {
			files{record: initialised("s3", inS3+`,"workspace_key_prefix":""`)}, []string{"TF_WORKSPACE=dev"},
			files{"infra/dev": "s3://b/dev/net/s.tfstate?region=eu-west-1"},
		},
		"GCS": {
			files{record: initialised("gcs", `"bucket":"b","prefix":"/net/","access_token":"SECRET"`)}, nil,
			files{"infra/default": "gs://b/net/default.tfstate"},
		},
		"Azure": {
			files{record: initialised("azurerm", `"storage_account_name":"a","container_name":"c","key":"k","sas_token":"sig=SECRET"`)},
			[]string{"TF_WORKSPACE=dev"}, files{"infra/dev": "azblob://c/kenv:dev?storage_account=a"},
		},
		"code alone, with an override": {
			files{
				"z.tf":          "terraform {\r\n  backend \"local\" {\r\n    path = \"wrong\"\r\n  }\r\n}\r\n",
				"a_override.tf": "terraform {\n  backend \"local\" {\n    path = \"states/right\"\n  }\n}\n",
			}, nil, files{"infra/default": "states/right"},
		},
		"CDKTF": {
			files{
				"cdktf.json":                 `{"output":"out"}`,
				"out/manifest.json":          `{"stacks":{"net":{"workingDirectory":"stacks/net"},"db":{"workingDirectory":"stacks/db"}}}`,
				"out/stacks/net/cdk.tf.json": `{"terraform":{"backend":{"s3":{` + inS3 + `}}}}`,
				"out/stacks/db/cdk.tf":       "terraform {\n backend \"local\" {\n path = \"../../../db.tfstate\"\n }\n}\n",
			}, nil, files{"net": s3Address, "db": "db.tfstate"},
		},
		"Terragrunt": {
			files{
				"terragrunt.hcl": "", "prod/net/terragrunt.hcl": "", "old/terragrunt.hcl": "",
				"prod/net/.terragrunt-cache/x/y/module/terragrunt.hcl": "",
				"prod/net/.terragrunt-cache/x/y/module/" + record:      initialised("s3", inS3),
				"old/" + record: initialised("local", `"path":"s"`),
			}, nil, files{"prod/net": s3Address, "old": "old/s"},
		},
		"something else": {files{"README": ""}, nil, files{}},
	} {
		t.Run(name, func(t *testing.T) {
			root := writeTree(t, test.tree)
			finder := Finder{Env: append([]string{}, test.env...)}
			stacks, _, err := finder.InDirectory(t.Context(), root)
			same(t, "the error", err, nil)
			same(t, "stacks", addresses(root, stacks), test.want)
		})
	}
}

func TestWhatCannotBeKnownIsNeverClean(t *testing.T) {
	block := func(inside string) files { return files{"main.tf": "terraform {\n" + inside + "\n}\n"} }
	for want, tree := range map[string]files{
		"has no bucket":    block(`backend "s3" {}`),
		"names no lock":    block("backend \"s3\" {\nbucket = \"b\"\nkey = \"k\"\nsecret_key = \"SECRET\"\n}"),
		"key is computed":  block("backend \"s3\" {\nkey = \"SECRET/${var.stage}\"\n}"),
		"not valid HCL":    block(`backend "s3" { secret_key = "SECRET`),
		"not valid JSON":   {record: `{"backend":{"config":{"secret_key":"SECRET`},
		`backend "cloud"`:  block("cloud {}"),
		`backend "pg"`:     {record: initialised("pg", `"conn_str":"SECRET"`)},
		"not 32 bytes":     {record: initialised("s3", inS3+`,"sse_customer_key":"SECRET"`)},
		"neither the JSON": {record: initialised("gcs", `"bucket":"b","credentials":"SECRET"`)},
		"terragrunt init":  {"terragrunt.hcl": ""},
		"of a workspace":   {"main.tf": "", ".terraform/environment": "../x"},
		"cdktf synth":      {"cdktf.json": "{}", "cdktf.out/manifest.json": `{"stacks":{"a":{"workingDirectory":"../.."}}}`},
	} {
		stacks, _, err := (&Finder{Env: []string{}}).InDirectory(t.Context(), writeTree(t, tree))
		same(t, "the error", err, nil)
		if _, err := stacks[0].Glance(t.Context()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("got the error %v, want one that mentions %q and no secret", err, want)
		}
	}
}

func TestFolderHoldsProjectsAndLooseStates(t *testing.T) {
	root := writeTree(t, files{
		"net/main.tf": "", "net/" + record: initialised("s3", inS3), "net/terraform.tfstate": "", "net/errored.tfstate": "",
		"db/main.tf": "", "db/terraform.tfstate": "{}", "db/terraform.tfstate.backup": "{}",
		"modules/vpc/main.tf": "", "states/a.tfstate": "{}", "states/.b.json.lock.info": "{}",
	})
	stacks := must((&Finder{Env: []string{}}).InFolder(t.Context(), root, must(must(backends.OpenLocal(root)).List(t.Context(), ""))))
	same(t, "stacks", addresses(root, stacks), files{
		"net": s3Address, "db": "db/terraform.tfstate", "states/a.tfstate": "states/a.tfstate", "states/b.json": "states/b.json",
	})
}

func FuzzReadCode(f *testing.F) {
	f.Add("terraform {\n backend \"s3\" {\n a = [1, {b = null}]\n c { d = true }\n }\n}\n")
	f.Fuzz(func(t *testing.T, code string) {
		c, err := readConfig(writeTree(t, files{"main.tf": code}), t.TempDir(), nil)
		if err == nil && c.fromCode && !c.settings.IsObject() {
			t.Errorf("the settings are %q", c.settings.Raw)
		}
	})
}
