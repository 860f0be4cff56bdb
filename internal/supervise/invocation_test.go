package supervise

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEnginesAreKnownByName(t *testing.T) {
	for name, want := range map[string]string{
		"pulumi": pulumiTool, "Pulumi.exe": pulumiTool, "terraform": terraformTool, "tofu": terraformTool,
		"terraform_1.9.8": terraformTool, "terraform-bin": terraformTool,
		"pulumi-language": "", "pulumi-resource": "", "terraform-provi": "", "terraform-ls": "", "terragrunt": "", shimName[:15]: "",
	} {
		if got := toolOf(name); got != want {
			t.Errorf("%s is the engine of %q, want %q", name, got, want)
		}
	}
}

func TestCommandLinesAreRead(t *testing.T) {
	type reading struct {
		Stack, Chdir          string
		Locks, Creates, Waits bool
	}
	up := func(stack, chdir string) reading {
		return reading{Stack: stack, Chdir: chdir, Locks: true, Creates: true}
	}
	for line, want := range map[string]reading{
		"pulumi up": up("", ""),
		"pulumi -C infra --color never up -s prod":      up("prod", "infra"),
		"pulumi up --stack=a/b/c --cwd=/x":              up("a/b/c", "/x"),
		"pulumi up -yfs prod":                           up("prod", ""),
		"pulumi up -sprod -m -sdev":                     up("prod", ""),
		"pulumi -s up destroy":                          {Stack: "up", Locks: true},
		"/bin/sh /usr/bin/pulumi up":                    up("", ""),
		"pulumi preview -s dev":                         {Stack: "dev"},
		"pulumi refresh --preview-only":                 {},
		"pulumi up --help":                              {},
		"terraform -chdir=app apply":                    {Chdir: "app", Locks: true},
		"terraform apply -lock=false":                   {},
		"terraform plan -lock-timeout=5m":               {Locks: true, Waits: true},
		"terraform plan -lock-timeout 5m":               {Locks: true, Waits: true},
		"terraform destroy":                             {Locks: true, Waits: true},
		"terraform destroy --lock-timeout=0s":           {Locks: true},
		"terraform output -json":                        {},
		"terraform apply -var chdir=x -var -lock=false": {Locks: true},
	} {
		args, tool := strings.Fields(line), terraformTool
		if strings.Contains(line, "pulumi") {
			tool = pulumiTool
		}
		call := parseInvocation(tool, args, "/", []string{`TF_CLI_ARGS_destroy=-lock-timeout="1m"`})
		if diff := cmp.Diff(want, reading{call.stack, call.chdir, call.locks(), call.creates(), call.waits}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", line, diff)
		}
	}
}

func TestAnEngineMayHaveChangedDirectoryAlready(t *testing.T) {
	root := t.TempDir()
	infra := filepath.Join(root, "infra")
	if err := os.MkdirAll(filepath.Join(infra, "infra"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, seenIn := range []string{root, infra} {
		call := &invocation{dir: seenIn, chdir: "infra"}
		if call.settleDir(root); call.workDir() != infra {
			t.Errorf("seen in %s, it works in %s, want %s", seenIn, call.workDir(), infra)
		}
	}
}

func FuzzParseInvocation(f *testing.F) {
	f.Add("pulumi -C x up -yfs=dev --")
	f.Add("terraform -chdir= apply -lock-timeout - -var")
	f.Fuzz(func(t *testing.T, line string) {
		for _, tool := range []string{pulumiTool, terraformTool} {
			call := parseInvocation(tool, strings.Split(line, " "), "/", nil)
			for _, part := range []string{call.verb, call.stack, call.chdir} {
				if !strings.Contains(line, part) {
					t.Errorf("%s read %q out of %q", tool, part, line)
				}
			}
		}
	})
}
