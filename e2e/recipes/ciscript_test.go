package recipes

import (
	"os"
	"path/filepath"
	"testing"

	"stateguard/e2e/lab"
)

// tinyCheckout is the real CI script and linter settings around two modules that take no time to check.
func tinyCheckout(t *testing.T, sh *lab.Shell, name string) *lab.Shell {
	t.Helper()
	dir := filepath.Join(sh.Dir, name)
	files := map[string]string{
		"go.mod":                "module tiny\n\ngo 1.24\n",
		"main.go":               "// Command tiny succeeds.\npackage main\n\nfunc main() {}\n",
		"deploy/github/step.sh": "#!/bin/sh\n",
		"e2e/go.mod":            "module tiny/e2e\n\ngo 1.24\n",
		// gosec objects to this file, and only a rule by path excuses it.
		"e2e/lab/lab.go": "// Package lab rolls dice.\npackage lab\n\nimport \"math/rand\"\n\n// Roll is weak.\nfunc Roll() int { return rand.Int() }\n",
		"e2e/tiny_test.go": `package e2e

import (
	"os/exec"
	"testing"
)

func TestTiny(t *testing.T) {
	if err := exec.Command("go", "run", "-C", "..", ".").Run(); err != nil {
		t.Fatal(err)
	}
}
`,
	}
	for _, path := range []string{".ci/run", ".golangci.yml", "e2e/install.sh"} {
		files[path] = lab.ReadFile(t, repoFile(path))
	}
	for path, content := range files {
		lab.WriteFile(t, filepath.Join(dir, path), content)
	}
	lab.Check(t, os.Mkdir(filepath.Join(dir, "e2e", "tools"), 0o700))
	lab.Check(t, os.Chmod(filepath.Join(dir, "e2e", "install.sh"), 0o700))
	tools := filepath.Dir(filepath.Dir(lab.Tool(t, "golangci-lint")))
	return sh.In(dir).With(goCaches(t)...).With("STATEGUARD_E2E_CACHE=" + tools)
}

func TestCILintsEachCheckoutOnItsOwn(t *testing.T) {
	t.Parallel()
	sh := lab.NewShell(t)
	first, second := tinyCheckout(t, sh, "first"), tinyCheckout(t, sh, "second")
	exits(t, first.Run("/bin/bash", ".ci/run", "lint"), 0)
	exits(t, second.Run("/bin/bash", ".ci/run", "lint"), 0)

	moved := filepath.Join(sh.Dir, "moved")
	lab.Check(t, os.Rename(first.Dir, moved))
	exits(t, first.In(moved).Run("/bin/bash", ".ci/run", "lint"), 0)
}

func TestCITestsTheBinaryAgainWhenOnlyItChanged(t *testing.T) {
	t.Parallel()
	checkout := tinyCheckout(t, lab.NewShell(t), "checkout")
	exits(t, checkout.Run("/bin/bash", ".ci/run", "e2e"), 0)

	lab.WriteFile(t, filepath.Join(checkout.Dir, "main.go"), "package main\n\nfunc main() { panic(1) }\n")
	result := checkout.Run("/bin/bash", ".ci/run", "e2e")
	exits(t, result, 1)
	mentions(t, result.Stdout, "--- FAIL: TestTiny")
}
