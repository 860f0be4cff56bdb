package main

import (
	"crypto/sha1"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"stateguard/fixtures"
)

func TestOnlyTheNamedStackIsTouched(t *testing.T) {
	l := newLab(t)
	l.storeLocked(l.crashed("shop/dev"), time.Minute)
	for _, name := range []string{"shop/dev2", "shop/dev.json", "shop2/dev"} {
		l.storeLocked(l.crashed(name), time.Minute)
	}
	before := l.files()
	l.expect(0, l.on("repair", vouched...), "shop/dev repaired lock:dead/remove found/adopt absent/drop")
	after := l.files()
	changed := slices.DeleteFunc(slices.Sorted(maps.Keys(before)), func(path string) bool { return before[path] == after[path] })
	l.equal([]string{
		filepath.Join(l.backend, ".pulumi/locks/organization/shop/dev/held.json"), filepath.Join(l.backend, ".pulumi/stacks/shop/dev.json"),
	}, changed)
}

func TestSpellingsOfAStack(t *testing.T) {
	l := newLab(t)
	state := l.store(l.healthy("shop/prod"))
	l.store(l.healthy("shop/dev"))
	l.store(l.healthy("billing/dev"))
	for _, args := range [][]string{
		{l.backend, "--stack", "prod"}, {"--stack=organization/prod", l.backend}, {"-s", "organization/shop/prod", "file://" + l.backend},
		{l.backend, "--stack", "*/p*"}, {state}, {filepath.Join(l.backend, ".pulumi"), "-s", "prod"},
		{filepath.Dir(l.backend), "-s", "prod"}, {l.backend, state, "-s", "prod", "-s", "shop/prod"},
	} {
		l.expect(0, append([]string{"scan"}, args...), "shop/prod clean")
	}
	l.expect(0, l.on("scan", "--stack", "*/dev"), "billing/dev clean", "shop/dev clean")
	t.Setenv("STATEGUARD_STACK", "billing/dev")
	l.expect(0, l.on("scan"), "billing/dev clean")
}

func TestUsageErrorsNameTheNextStep(t *testing.T) {
	l := newLab(t)
	l.storeLocked(l.crashed("shop/dev"), week)
	l.store(l.healthy("billing/dev"))
	before := l.files()
	for want, args := range map[string][]string{
		"did you mean repair?":      {"repiar"},
		"did you mean --exclusive?": l.on("repair", "--exclusiv"),
		"did you mean shop/dev?":    l.on("scan", "--stack", "shop/dve"),
		"could be billing/dev or":   l.on("repair", "--yes", "--stack", "dev"),
		"not for a whole backend":   l.on("repair", "--yes", "--exclusive"),
		"or a glob":                 l.on("repair", "--yes", "--exclusive", "--stack", "shop/d*"),
		"not a stack name":          l.on("repair", "--yes", "--stack", ""),
		"TARGET is empty":           {"repair", "", "--yes"},
		"not a duration":            l.on("repair", "--stale-after", "12"),
		"every lock dead":           l.on("repair", "--yes", "--stale-after", "0s"),
		"needs a value":             l.on("repair", "--yes", "--stack"),
		"needs --lock":              l.on("unlock", "--stack", "shop/dev"),
		"works on one stack":        l.on("undo", "--yes"),
		"answer for one stack":      l.on("repair", "--drop", "x"),
		"no stack matches":          l.on("repair", "--yes", "--stack", "../../shop/dev"),
		"no such file":              {"scan", "nowhere"},
		"no backend is set":         {"scan"},
		"found no Pulumi backend":   {"scan", t.TempDir()},
		"pulumi stack export":       {"scan", "https://api.pulumi.com"},
		"missing.yaml":              l.on("repair", "--rules", "missing.yaml"),
	} {
		stdout, stderr := l.stateguard(1, args...)
		l.mentions(stdout+stderr, want)
	}
	l.equal(before, l.files())
}

// selectStack leaves what `pulumi stack select` does in a project's directory.
func (l *lab) selectStack(dir, name string) {
	l.Helper()
	file, err := filepath.Abs(filepath.Join(dir, "Pulumi.yaml"))
	l.check(err)
	file, err = filepath.EvalSymlinks(file)
	l.check(err)
	project, _, _ := strings.Cut(name, "/")
	settings := fmt.Sprintf("workspaces/%s-%x-workspace.json", project, sha1.Sum([]byte(file)))
	l.write(filepath.Join(os.Getenv("PULUMI_HOME"), settings), `{"stack":"organization/`+name+`"}`)
}

func TestAProjectDirectoryIsResolvedAsPulumiDoes(t *testing.T) {
	l := newLab(t)
	for _, name := range []string{"shop/dev", "shop/prod", "billing/dev"} {
		l.storeLocked(l.healthy(name), time.Minute)
	}
	busy := func(name string) string { return name + " busy lock:unproven/keep" }
	project := filepath.Join(filepath.Dir(l.backend), "app")
	l.write(filepath.Join(project, "Pulumi.yaml"), "name: shop\nruntime: yaml\nbackend:\n  url: file://../state\n")
	l.expect(0, []string{"scan", project}, busy("shop/dev"), busy("shop/prod"))
	l.expect(3, []string{"scan", project, "--stack", "dev"}, busy("shop/dev"))

	l.selectStack(project, "shop/prod")
	l.write(filepath.Join(project, "src/index.ts"), "")
	t.Chdir(filepath.Join(project, "src"))
	t.Setenv("PULUMI_BACKEND_URL", "file://"+l.backend)
	l.expect(3, []string{"scan"}, busy("shop/prod"))
	t.Setenv("PULUMI_STACK", "dev")
	l.expect(0, []string{"repair", "--exclusive", "--yes"}, "shop/dev repaired lock:dead/remove")
}

func TestOneBadTargetDoesNotEndASweep(t *testing.T) {
	l := newLab(t)
	l.store(l.healthy("shop/dev"))
	_, err := l.healthy("billing/dev").Write(filepath.Join(l.backend, "../teams/billing"))
	l.check(err)
	l.write(filepath.Join(l.backend, "../teams/newer/.pulumi/meta.yaml"), "version: 2\n")
	result := l.report(1, "scan", filepath.Dir(l.backend), "file:///no/such/folder?token=planted")
	l.equal([]string{"billing/dev clean", "file:///no/such/folder error", "file://" + filepath.Dir(l.backend) + "/teams/newer error", "shop/dev clean"},
		rows(result))
}

func TestExports(t *testing.T) {
	l := newLab(t)
	export := func(stack *fixtures.Stack) string {
		latest := l.checkpoint(stack, 0)
		latest = latest[strings.Index(latest, `"latest":`)+len(`"latest":`) : strings.LastIndex(latest[:len(latest)-1], "}")]
		return `{"version": 3, "deployment":` + latest + "}\n"
	}
	stack := l.crashed("shop/dev")
	l.stdin = export(stack)
	l.expect(2, []string{"scan", "-"}, "shop/dev attention unknown/keep unknown/keep")
	repaired, report := l.stateguard(0, "repair", "-", "--yes")
	l.mentions(report, "adopted")
	doc := l.parse(repaired)
	l.equal([]any{true, 4, 0}, []any{doc.Export, len(doc.Resources), len(doc.Pending)})

	powerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(l.stdin)
	l.check(err)
	l.write("export.json", powerShell)
	l.expect(0, []string{"repair", "export.json", "--yes", "--output", "out.json"}, "shop/dev repaired found/adopt absent/drop")
	// An adoption is stamped with the time.
	timeless := func(s string) string {
		return regexp.MustCompile(`"(created|modified)": "[^"]*"`).ReplaceAllString(s, "")
	}
	l.equal([]string{timeless(repaired), powerShell}, []string{timeless(l.read("out.json")), l.read("export.json")})
	l.report(0, "repair", "export.json", "--yes")
	backups, _ := filepath.Glob("export.json.*.bak")
	l.equal([]string{timeless(repaired), powerShell}, []string{timeless(l.read("export.json")), l.read(backups[0])})

	l.stdin = repaired
	passed, _ := l.stateguard(0, "repair", "-", "--yes")
	l.equal(repaired, passed)

	stack.Interrupt("creating", stack.Declare(fixtures.Network, "net", nil))
	l.stdin = export(stack)
	withheld, report := l.stateguard(2, "repair", "-", "--yes")
	l.equal("", withheld)
	l.mentions(report, "no export is written", "pulumi stack export --stack dev | stateguard repair -")
}

func TestOtherPeoplesTextStaysText(t *testing.T) {
	l := newLab(t)
	l.putOnPath()
	const hostile = "a b'\"$(touch hit)`touch hit`;\x1b[2J\n[x]*<script>"
	stack := l.healthy("shop/" + hostile)
	stack.Interrupt("creating", stack.Declare(fixtures.Network, hostile, nil))
	l.store(stack)
	l.store(l.healthy("shop/other"))
	_, err := stack.Lock(l.backend, "--"+hostile, fixtures.Holder{PID: 7, Username: hostile, Hostname: hostile})
	l.check(err)

	// Each last suggestion, pasted, takes the stack one step further.
	for _, step := range []struct {
		code int
		want string
	}{{0, "unlock"}, {2, "--drop"}} {
		stdout, _ := l.stateguard(step.code, l.on("repair", "--html", "report.html")...)
		if strings.Contains(stdout, "\x1b") || strings.Contains(stdout, "\n[x]") || strings.Contains(l.read("report.html"), "*<script>") {
			t.Errorf("raw text in:\n%s", stdout)
		}
		next := l.report(step.code, l.on("repair")...).Stacks[0].Next
		l.mentions(next[len(next)-1].Command, step.want)
		if out, err := exec.CommandContext(t.Context(), "bash", "-c", next[len(next)-1].Command).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", next[len(next)-1].Command, err, out)
		}
	}
	l.report(0, l.on("scan")...)
	if _, err := os.Stat("hit"); err == nil {
		t.Error("a pasted command ran the stack's name")
	}
}
