package process

import (
	"bytes"
	"fmt"
	"os"
	"strings"
)

// Fields of proc_pid_stat(5), counted from the one after the command's name, which may hold anything.
const statState, statUserTime, statSystemTime, statThreads, statStarted = 0, 11, 12, 17, 19

// readStat returns those fields of a process on Linux.
func readStat(pid int) ([]string, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return nil, err
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= statStarted {
		return nil, fmt.Errorf("cannot read the state of process %d", pid)
	}
	return fields, nil
}
