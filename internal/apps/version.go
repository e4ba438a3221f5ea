package apps

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"moorage.dev/moorage/internal/condition"
)

const (
	// maxKubeletSkew is how many minors a kubelet may be behind its API server.
	maxKubeletSkew = 3
	// talosOffset leads from a minor of Talos to the newest minor of Kubernetes that it runs: 1.13 to 1.36.
	talosOffset = 23
	// talosWindow is how many minors of Kubernetes before that one it runs too.
	talosWindow = 5
)

// patchReleases serve Kamaji, and a pool that stays behind its cluster. They are Cozystack's.
var patchReleases = map[int]int{31: 14, 32: 13, 33: 13, 34: 9, 35: 6}

// minor returns 34 for v1.34 and for v1.34.3.
func minor(version string) int {
	_, rest, _ := strings.Cut(version, ".")
	text, _, _ := strings.Cut(rest, ".")
	number, _ := strconv.Atoi(text)
	return number
}

// checkUpgrade refuses the moves that Kubernetes' stored data does not survive.
func checkUpgrade(running, wanted string) error {
	if step := minor(wanted) - minor(running); running != "" && (step < 0 || step > 1) {
		return condition.Blocked("VersionSkew", "the control plane runs %s and can only move up, one minor at a time; set version to v1.%d or v1.%d",
			running, minor(running), minor(running)+1)
	}
	return nil
}

// kubeletVersion returns a pool's exact release. One that follows its cluster moves only once the control plane has.
func kubeletVersion(pool, cluster, running string) (string, error) {
	wanted := minor(cmp.Or(pool, running))
	switch {
	case pool != "" && wanted > minor(cluster):
		return "", condition.Blocked("VersionSkew", "version %s is ahead of the cluster's %s; raise the cluster's first, or remove the pool's", pool, cluster)
	case wanted > minor(running):
		return "", awaitUpgrade(cluster)
	case wanted < minor(running)-maxKubeletSkew:
		return "", condition.Blocked("VersionSkew", "version %s is more than %d minors behind the control plane's %s; raise it, or remove it", pool, maxKubeletSkew, running)
	case wanted == minor(running):
		return running, nil
	}
	return patchRelease(wanted), nil
}

func patchRelease(minor int) string { return fmt.Sprintf("v1.%d.%d", minor, patchReleases[minor]) }

// minorVersion returns v1.34 for v1.34.3, and nothing for nothing.
func minorVersion(version string) string {
	if version == "" {
		return ""
	}
	return fmt.Sprint("v1.", minor(version))
}

func awaitUpgrade(version string) error {
	return condition.Waiting("Upgrading", "waiting for the control plane to run %s", version)
}

// checkTalosWindow passes a Talos that is not known. The schema sees only the versions that one object names.
func checkTalosWindow(talosVersion, kubernetes string) error {
	switch newest := minor(talosVersion) + talosOffset; {
	case !strings.HasPrefix(talosVersion, "v1."):
	case minor(kubernetes) > newest:
		return condition.Blocked("VersionSkew", "Talos %s runs Kubernetes up to v1.%d, not %s; choose a newer Talos", talosVersion, newest, kubernetes)
	case minor(kubernetes) < newest-talosWindow:
		return condition.Blocked("VersionSkew", "Talos %s runs Kubernetes from v1.%d, not %s; upgrade Kubernetes first", talosVersion, newest-talosWindow, kubernetes)
	}
	return nil
}
