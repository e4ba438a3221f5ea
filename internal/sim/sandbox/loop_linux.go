package sandbox

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Loop is a file as a block device. The device ends once it is closed and nothing uses it.
type Loop struct{ device *os.File }

// NewLoop takes a free loop device.
func NewLoop(path string) (*Loop, error) {
	device, err := OpenLoop(path)
	if err != nil {
		return nil, err
	}
	return &Loop{device: device}, nil
}

// OpenLoop returns a device that frees itself once it is closed and unmounted, also when the process is killed.
func OpenLoop(path string) (*os.File, error) {
	file, fileErr := os.OpenFile(path, os.O_RDWR, 0)
	defer func() { _ = file.Close() }()
	control, controlErr := os.Open("/dev/loop-control")
	defer func() { _ = control.Close() }()
	if err := errors.Join(fileErr, controlErr); err != nil {
		return nil, err
	}
	for {
		number, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
		if err != nil {
			return nil, fmt.Errorf("finding a free loop device: %w", err)
		}
		device, err := os.OpenFile(fmt.Sprintf("/dev/loop%d", number), os.O_RDWR, 0)
		if err != nil {
			return nil, err
		}
		err = unix.IoctlLoopConfigure(int(device.Fd()), &unix.LoopConfig{Fd: uint32(file.Fd()), Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR}})
		if err == nil {
			return device, nil
		}
		if _ = device.Close(); !errors.Is(err, unix.EBUSY) { // Busy means that another process took it first.
			return nil, fmt.Errorf("setting up %s: %w", device.Name(), err)
		}
	}
}

// Link makes another device file for it.
func (l *Loop) Link(path string) error {
	var stat unix.Stat_t
	if err := unix.Fstat(int(l.device.Fd()), &stat); err != nil {
		return err
	}
	return unix.Mknod(path, unix.S_IFBLK|0o600, int(stat.Rdev))
}

// Resize gives the device the size that its file now has.
func (l *Loop) Resize() error { return unix.IoctlSetInt(int(l.device.Fd()), unix.LOOP_SET_CAPACITY, 0) }

// Close is like pulling a disk: whoever still uses the device no longer reaches the file.
func (l *Loop) Close() error {
	// The kernel does not detach a device that is in use, but one that starts past its file's end is empty.
	err := unix.IoctlLoopSetStatus64(int(l.device.Fd()), &unix.LoopInfo64{Offset: 1 << 62, Flags: unix.LO_FLAGS_AUTOCLEAR})
	return errors.Join(err, l.device.Close())
}
