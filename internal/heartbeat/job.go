package heartbeat

import (
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/google/uuid"
)

var thisRun = sync.OnceValue(func() Run {
	host, _ := os.Hostname()
	return Run{ID: uuid.NewString(), Host: host, PID: os.Getpid(), Started: time.Now().UTC(), Job: jobURL(os.Getenv)}
})

// ThisRun describes this process as a run.
func ThisRun() Run { return thisRun() }

// jobURL returns the address of the CI job, with no credentials, or "".
func jobURL(getenv func(string) string) string {
	for _, template := range []string{
		"$STATEGUARD_JOB_URL",
		"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID",
		"$CI_JOB_URL", // GitLab
		"$BUILDKITE_BUILD_URL#$BUILDKITE_JOB_ID",
		"$CIRCLE_BUILD_URL",
		"$SYSTEM_COLLECTIONURI$SYSTEM_TEAMPROJECT/_build/results?buildId=$BUILD_BUILDID", // Azure Pipelines
		"$BUILD_URL", // Jenkins
	} {
		complete := true
		address, err := url.Parse(os.Expand(template, func(name string) string {
			complete = complete && getenv(name) != ""
			return getenv(name)
		}))
		if complete && err == nil && (address.Scheme == "https" || address.Scheme == "http") {
			address.User = nil
			return address.String()
		}
	}
	return ""
}
