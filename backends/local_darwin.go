package backends

import "golang.org/x/sys/unix"

// onLocalDisk names the file systems that are private to a machine. One that it does not know counts as shared.
func onLocalDisk(dir string) bool {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil {
		return false
	}
	switch unix.ByteSliceToString(stat.Fstypename[:]) {
	case "apfs", "hfs", "msdos", "exfat", "zfs", "tmpfs":
		return true
	}
	return false
}
