package addon

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// self is the program that runs, even after an upgrade has replaced its file.
func self() string { return "/proc/self/exe" }

// limitMemory lets this process grow by so many bytes. It limits the address space, since the limit on data lets
// through an allocation of any size in space that Go has reserved before.
func limitMemory(bytes uint64) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var pages uint64
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return fmt.Errorf("reading this process's size: %w", err)
	}
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_AS, &limit); err != nil {
		return err
	}
	limit.Cur = min(limit.Cur, pages*uint64(os.Getpagesize())+bytes)
	return unix.Setrlimit(unix.RLIMIT_AS, &limit)
}
