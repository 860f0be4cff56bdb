package backends

import "golang.org/x/sys/unix"

// Magic numbers of file systems that live outside the kernel's own headers.
const (
	zfsMagic   = 0x2fc12fc1
	ntfs3Magic = 0x7366746e
	jfsMagic   = 0x3153464a
)

// onLocalDisk names the file systems that are private to a machine. One that it does not know counts as shared.
func onLocalDisk(dir string) bool {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil {
		return false
	}
	switch uint32(stat.Type) { //nolint:gosec // Magic numbers have 32 bits, in a field whose type varies.
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, unix.REISERFS_SUPER_MAGIC, unix.NILFS_SUPER_MAGIC, unix.TMPFS_MAGIC,
		unix.RAMFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, unix.MSDOS_SUPER_MAGIC, unix.EXFAT_SUPER_MAGIC,
		zfsMagic, ntfs3Magic, jfsMagic:
		return true
	}
	return false
}
