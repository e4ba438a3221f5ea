package hostjoin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/moby/sys/mountinfo"
)

// removeUnmounted removes nothing while anything is mounted within, since that may be a volume's data. A directory that
// is a mount point itself is the operator's file system, and is emptied.
func removeUnmounted(dirs []string) error {
	for _, dir := range dirs {
		resolved, err := filepath.EvalSymlinks(dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := unmountWithin(resolved); err != nil {
			return err
		}
	}
	for _, dir := range dirs {
		if err := os.RemoveAll(dir); err != nil && !errors.Is(err, syscall.EBUSY) {
			return err
		}
	}
	return nil
}

func unmountWithin(dir string) error {
	for {
		mounts, err := mountinfo.GetMounts(mountinfo.PrefixFilter(dir))
		mounts = slices.DeleteFunc(mounts, func(m *mountinfo.Info) bool { return m.Mountpoint == dir })
		if err != nil || len(mounts) == 0 {
			return err
		}
		// The last one is beneath no other.
		last := mounts[len(mounts)-1].Mountpoint
		if err := syscall.Unmount(last, 0); err != nil {
			return fmt.Errorf("cannot unmount %s: %w; end what uses it (`fuser -vm` lists that)", last, err)
		}
	}
}
