package locks

import (
	"context"

	"github.com/shirou/gopsutil/v4/process"
)

// processExists takes only a clear "no" for a no.
func processExists(ctx context.Context, pid int) bool {
	exists, err := process.PidExistsWithContext(ctx, int32(pid)) //nolint:gosec // The caller has checked the range.
	return exists || err != nil
}
