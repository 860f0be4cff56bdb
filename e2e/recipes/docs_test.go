package recipes

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"stateguard/e2e/lab"
)

// Each block runs in the directory of a project whose deployment has just crashed, with s3://state as its backend.
func TestTheCommandsInTheDocsRun(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"README.md", "docs/runbook.md", "docs/ci.md", "docs/cron.md", "docs/damage.md", "docs/install.md"} {
		content := lab.ReadFile(t, repoFile(page))
		for i, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(content, -1) {
			if !strings.Contains(block[1], "stateguard ") || strings.Contains(block[1], "go install") {
				continue
			}
			t.Run(fmt.Sprint(filepath.Base(page), " block ", i+1), func(t *testing.T) {
				s := newShop(t, lab.MinIO(t))
				s.crash(s.StartUp())
				withBucket := strings.NewReplacer("s3://state", "'"+s.Backend.URL+"'")
				if config := regexp.MustCompile("(?s)```yaml\n(version: 1.*?)```").FindStringSubmatch(content); config != nil {
					lab.WriteFile(t, filepath.Join(s.Dir, "stateguard.yaml"), withBucket.Replace(config[1]))
				}
				sh := s.With("STATEGUARD_UNIQUE_HOSTNAME=true")
				if strings.Contains(block[1], "stateguard undo") {
					sh.Stateguard(0, "repair", "--yes")
				}
				if strings.Contains(block[1], "stack import") {
					sh.Must("pulumi", "cancel", "--yes")
				}
				for line := range strings.Lines(withBucket.Replace(block[1])) {
					// Status 2 is a plan that was only shown, or a finding of a scan.
					result := sh.Run("/bin/bash", "-o", "pipefail", "-c", line)
					if result.Code != 0 && (result.Code != 2 || strings.Contains(line, "--yes")) {
						t.Errorf("%sexit status %d:\n%s", line, result.Code, result.Output())
					}
				}
				if strings.Contains(block[1], "--yes") {
					s.requireRecovered()
				}
			})
		}
	}
}
