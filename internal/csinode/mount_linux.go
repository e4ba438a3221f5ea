package csinode

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// mountFlags are the options that mount(8) does not pass on to the file system: each sets and clears flags.
var mountFlags = map[string]struct{ set, clear uintptr }{
	"defaults": {}, "auto": {}, "noauto": {}, "nofail": {}, "_netdev": {},
	"ro": {set: unix.MS_RDONLY}, "rw": {clear: unix.MS_RDONLY},
	"nosuid": {set: unix.MS_NOSUID}, "suid": {clear: unix.MS_NOSUID},
	"nodev": {set: unix.MS_NODEV}, "dev": {clear: unix.MS_NODEV},
	"noexec": {set: unix.MS_NOEXEC}, "exec": {clear: unix.MS_NOEXEC},
	"sync": {set: unix.MS_SYNCHRONOUS}, "async": {clear: unix.MS_SYNCHRONOUS},
	"noatime": {set: unix.MS_NOATIME}, "atime": {clear: unix.MS_NOATIME},
	"nodiratime": {set: unix.MS_NODIRATIME}, "diratime": {clear: unix.MS_NODIRATIME},
	"relatime": {set: unix.MS_RELATIME}, "norelatime": {clear: unix.MS_RELATIME},
	"lazytime": {set: unix.MS_LAZYTIME}, "nolazytime": {clear: unix.MS_LAZYTIME},
	"strictatime": {set: unix.MS_STRICTATIME}, "dirsync": {set: unix.MS_DIRSYNC}, "nosymfollow": {set: unix.MS_NOSYMFOLLOW},
}

// splitOptions separates the flags from what the file system reads.
func splitOptions(options []string) (flags uintptr, data []string) {
	for option := range strings.SplitSeq(strings.Join(options, ","), ",") {
		if flag, ok := mountFlags[option]; ok {
			flags = flags&^flag.clear | flag.set
		} else if option != "" {
			data = append(data, option)
		}
	}
	return flags, data
}

// A mount is a file system, or a disk's device file, at a path.
type mount struct {
	// device is the disk's number.
	device uint64
	raw    bool
	usage  unix.Statfs_t
}

func (m *mount) readOnly() bool { return m.usage.Flags&unix.ST_RDONLY != 0 }

// mountAt returns nil if nothing is mounted exactly at path.
func mountAt(path string) (*mount, error) {
	var stat unix.Statx_t
	switch err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_TYPE, &stat); {
	case errors.Is(err, unix.ENOENT):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("looking at %s: %w", path, err)
	case stat.Attributes_mask&unix.STATX_ATTR_MOUNT_ROOT == 0:
		return nil, errors.New("the node's kernel is too old; volumes need Linux 5.12 or later")
	case stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT == 0:
		return nil, nil
	}
	m := &mount{device: unix.Mkdev(stat.Dev_major, stat.Dev_minor)}
	if stat.Mode&unix.S_IFMT == unix.S_IFBLK {
		m.device, m.raw = unix.Mkdev(stat.Rdev_major, stat.Rdev_minor), true
	}
	return m, unix.Statfs(path, &m.usage)
}

// bind shows source at target. A read-only mount is made so before it is attached: a later remount would not reach
// the kubelet's copy of it.
func bind(source, target string, readOnly bool) error {
	tree, err := unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err != nil {
		return fmt.Errorf("opening %s: %w", source, err)
	}
	defer func() { _ = unix.Close(tree) }()
	if readOnly {
		if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return fmt.Errorf("making %s read-only: %w", target, err)
		}
	}
	if err := unix.MoveMount(tree, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
		return fmt.Errorf("mounting %s: %w", target, err)
	}
	return nil
}

// unmount leaves nothing mounted at path. It does not look first, since looking fails on a disk that has gone.
func unmount(path string) error {
	for {
		switch err := unix.Unmount(path, unix.UMOUNT_NOFOLLOW); {
		case errors.Is(err, unix.EINVAL), errors.Is(err, unix.ENOENT):
			return nil
		case err != nil:
			return fmt.Errorf("unmounting %s: %w", path, err)
		}
	}
}

// flush writes out a file system before its disk is taken away. Unmounting would not, while some container still has
// a private copy of the mount. A failure means that the disk has gone, which must not hold up the unmount.
func flush(path string) {
	if m, _ := mountAt(path); m == nil {
		return
	}
	if root, err := os.Open(path); err == nil {
		_ = unix.Syncfs(int(root.Fd()))
		_ = root.Close()
	}
}
