package process

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"time"
)

// tick is the unit of the times in /proc, whatever the kernel's own.
const tick = 10 * time.Millisecond

// Usage is what a program has taken since it last started.
type Usage struct {
	// PeakBytes is the most that was resident, the program's own code included.
	PeakBytes int64
	CPU       time.Duration
}

// UsageOf measures the program of that name in dir. Only Linux tells, so elsewhere it is zero.
func UsageOf(dir, name string) (Usage, error) {
	running, err := find(Spec{Dir: dir, Name: name})
	switch {
	case err != nil || runtime.GOOS != "linux":
		return Usage{}, err
	case running == nil:
		return Usage{}, fmt.Errorf("%s does not run in %s", name, dir)
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", running.PID))
	if err != nil {
		return Usage{}, err
	}
	fields, err := readStat(running.PID)
	if err != nil {
		return Usage{}, err
	}
	_, peak, _ := bytes.Cut(status, []byte("\nVmHWM:"))
	var user, system, peakKiB int64
	_, _ = fmt.Sscanf(fmt.Sprintf("%s %s %s", fields[statUserTime], fields[statSystemTime], peak), "%d %d %d", &user, &system, &peakKiB)
	if peakKiB == 0 {
		return Usage{}, fmt.Errorf("cannot read the usage of %s, process %d", name, running.PID)
	}
	return Usage{PeakBytes: peakKiB << 10, CPU: time.Duration(user+system) * tick}, nil
}
