package hostjoin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

const recordFormat = 1

// sharedDirs are filled by a kubelet and a network plugin, at paths that other software may also use.
var sharedDirs = []string{"/var/log/pods", "/var/log/containers", "/etc/cni", "/opt/cni", "/var/lib/cni"}

// kubeletSysctls are the kernel settings that a kubelet changes when it starts.
var kubeletSysctls = []string{
	"vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops", "kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes",
}

// record is how the host was before it joined. It is written first and removed last.
type record struct {
	Format int    `json:"format"`
	Node   string `json:"node"`
	// Cluster is the UID of the namespace kube-system, which outlasts a new address or authority.
	Cluster string `json:"cluster"`
	// NewDirs are those of sharedDirs that did not exist.
	NewDirs []string          `json:"newDirs"`
	Sysctls map[string]string `json:"sysctls"`
}

func newRecord(node, cluster string) (*record, error) {
	for _, path := range []string{kubeletDir, "/etc/kubernetes/kubelet.conf", "/sys/fs/cgroup/kubepods", "/sys/fs/cgroup/" + podsSlice} {
		if exists(path) {
			return nil, fmt.Errorf("%s exists, so this host has or had another kubelet; remove that kubelet first", path)
		}
	}
	r := &record{Format: recordFormat, Node: node, Cluster: cluster, NewDirs: slices.DeleteFunc(slices.Clone(sharedDirs), exists), Sysctls: map[string]string{}}
	for _, name := range kubeletSysctls {
		if value, err := os.ReadFile("/proc/sys/" + name); err == nil {
			r.Sysctls[name] = string(value)
		}
	}
	return r, nil
}

// readRecord returns nil if the host has not joined.
func readRecord() (*record, error) {
	text, err := os.ReadFile(recordFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return parseRecord(text)
}

func parseRecord(text []byte) (*record, error) {
	r := &record{}
	if err := json.Unmarshal(text, r); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); restore it from a backup of this host", recordFile, err)
	}
	if r.Format != recordFormat {
		return nil, fmt.Errorf("%s has format %d, which this release does not know; run the release that joined this host, or a later one", recordFile, r.Format)
	}
	// An edited record must not aim a removal at anything else.
	r.NewDirs = slices.DeleteFunc(r.NewDirs, func(dir string) bool { return !slices.Contains(sharedDirs, dir) })
	return r, nil
}

func (r *record) restoreSysctls() (err error) {
	for _, name := range kubeletSysctls {
		now, _ := os.ReadFile("/proc/sys/" + name)
		if before, known := r.Sysctls[name]; known && before != string(now) {
			err = errors.Join(err, os.WriteFile("/proc/sys/"+name, []byte(before), 0o644))
		}
	}
	return err
}
