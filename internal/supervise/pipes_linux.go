package supervise

import (
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// holdPipes keeps standard output and error writable if they are pipes. The signal that cancels a run also ends
// the `tee` behind it, and an engine dies on a broken pipe before it can store its state.
// We read only what would otherwise block the engine, so a reader that is still there loses nothing.
func holdPipes() (release func()) {
	const size = 1 << 20
	var holders sync.WaitGroup
	stop := make(chan struct{})
	for _, stream := range []int{unix.Stdout, unix.Stderr} {
		var info unix.Stat_t
		if unix.Fstat(stream, &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFIFO {
			continue
		}
		pipe, err := unix.Open("/proc/self/fd/"+strconv.Itoa(stream), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		_, _ = unix.FcntlInt(uintptr(pipe), unix.F_SETPIPE_SZ, size) //nolint:gosec // A descriptor fits.
		holders.Go(func() {
			defer func() { _ = unix.Close(pipe) }()
			for discard, wasFull := make([]byte, size), false; ; {
				select {
				case <-stop:
					return
				case <-time.After(time.Second):
				}
				room := []unix.PollFd{{Fd: int32(stream), Events: unix.POLLOUT}} //nolint:gosec // A descriptor fits.
				ready, err := unix.Poll(room, 0)
				full := err == nil && ready == 0
				if full && wasFull {
					_, _ = unix.Read(pipe, discard)
				}
				wasFull = full
			}
		})
	}
	return func() {
		close(stop)
		holders.Wait()
	}
}
