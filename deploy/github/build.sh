#!/usr/bin/env bash
# "locate" names the executable for the action's source, and its cache key. "build" makes it.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"

digest=$(find go.mod go.sum cmd internal checkpoint pending locks backends -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
path=$RUNNER_TEMP/stateguard-$digest/stateguard
[[ $RUNNER_OS != Windows ]] || path+=.exe

if [[ $1 == locate ]]; then
	{
		echo "path=$path"
		echo "key=stateguard-$RUNNER_OS-$RUNNER_ARCH-$digest"
		[[ ! -x $path ]] || echo built=true
	} >>"$GITHUB_OUTPUT"
elif command -v go >/dev/null; then
	# The job's own Go is left as it is; an older one fetches the toolchain that go.mod names.
	GOTOOLCHAIN=auto go build -buildvcs=false -ldflags '-s -w' -o "$path" ./cmd/stateguard
else
	echo "::error title=stateguard::building stateguard needs Go; add actions/setup-go before this step, or set the input binary"
	exit 1
fi
