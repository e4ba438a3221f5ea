package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// noSetuidFixup is SECBIT_NO_SETUID_FIXUP, of capabilities(7).
const noSetuidFixup = 1 << 2

// Prepare gives a launcher namespaces of its own, and the capabilities to arrange them.
func Prepare(attr *syscall.SysProcAttr) {
	attr.Cloneflags |= unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SETPCAP}
	}
}

// Enter confines the program that the calling goroutine executes next. The process is fit for nothing else afterwards.
func (b Box) Enter() error {
	// Anywhere else, what follows would rearrange the machine's own mounts.
	if os.Getpid() != 1 {
		return errors.New("the launcher has no namespaces of its own")
	}
	runtime.LockOSThread() // credentials belong to a thread
	root := os.Geteuid() == 0
	if root {
		for _, dir := range slices.Concat(b.ReadOnly, b.Writable) {
			if err := giveTo(b.UID, filepath.Join(b.Dir, dir)); err != nil {
				return err
			}
		}
	}
	if err := b.changeRoot(); err != nil {
		return err
	}
	if root {
		if err := become(b.UID); err != nil {
			return fmt.Errorf("becoming user %d: %w", b.UID, err)
		}
	}
	if err := renounceCapabilities(); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	if b.DieWithParent {
		return unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)
	}
	return nil
}

// giveTo follows no link out of dir, where the program may have left one.
func giveTo(uid int, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil {
			err = root.Lchown(name, uid, uid)
		}
		if errors.Is(err, fs.ErrNotExist) { // a temporary file
			return nil
		}
		return err
	})
}

func (b Box) changeRoot() error {
	unix.Umask(0o022)
	defer unix.Umask(0o077)
	root := filepath.Join(b.Dir, b.Scratch)
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making the mounts private: %w", err)
	}
	if err := unix.Mount("tmpfs", root, "tmpfs", 0, "mode=0755"); err != nil {
		return fmt.Errorf("mounting a new root: %w", err)
	}
	for _, dir := range slices.Concat(b.ReadOnly, b.Writable) {
		source, restrictions := filepath.Join(b.Dir, dir), uint64(unix.MOUNT_ATTR_NOEXEC)
		if slices.Contains(b.ReadOnly, dir) {
			restrictions |= unix.MOUNT_ATTR_RDONLY
		}
		if err := errors.Join(os.MkdirAll(root+source, 0o755), bind(source, root+source, restrictions)); err != nil {
			return err
		}
	}
	for name, source := range b.Files {
		target := root + name
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, nil, 0o600), bind(source, target, unix.MOUNT_ATTR_RDONLY)); err != nil {
			return err
		}
	}
	if err := errors.Join(os.MkdirAll(root+b.Dir, 0o755), restrict(root, 0, unix.MOUNT_ATTR_RDONLY), os.Chdir(root)); err != nil {
		return err
	}
	// This stacks the old root on the new one, from where it is then taken away.
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("changing the root: %w", err)
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return fmt.Errorf("detaching the old root: %w", err)
	}
	return os.Chdir(b.Dir)
}

func bind(source, target string, restrictions uint64) error {
	if err := unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return fmt.Errorf("mounting %s: %w", source, err)
	}
	return restrict(target, unix.AT_RECURSIVE, restrictions)
}

func restrict(mount string, flags uint, restrictions uint64) error {
	attributes := &unix.MountAttr{Attr_set: restrictions | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV}
	return os.NewSyscallError("mount_setattr", unix.MountSetattr(unix.AT_FDCWD, mount, flags, attributes))
}

// become changes this thread's user. It keeps root's capabilities until the exec, which can therefore start a program
// that only root may read.
func become(uid int) error {
	if err := errors.Join(unix.Prctl(unix.PR_SET_SECUREBITS, noSetuidFixup, 0, 0, 0), unix.Setgroups(nil)); err != nil {
		return err
	}
	id := uintptr(uid)
	for _, call := range []uintptr{unix.SYS_SETRESGID, unix.SYS_SETRESUID} {
		if _, _, errno := unix.RawSyscall(call, id, id, id); errno != 0 {
			return errno
		}
	}
	return nil
}

// renounceCapabilities empties every set from which an exec could draw one.
func renounceCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // past the kernel's last
		} else if err != nil {
			return err
		}
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0 // and with it the ambient set
	return errors.Join(unix.Capset(&header, &sets[0]), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}
