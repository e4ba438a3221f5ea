package e2e

import "github.com/stretchr/testify/assert"

// runConformance makes the checks that need pods. There is no DNS here and no route to a load balancer's address, and
// growing a mounted ext4 takes CAP_SYS_RESOURCE, which not every root has.
func runConformance(c cluster) {
	report := c.Run("moorage conformance --vmids 19000-19009 --storage shared --bridge vmbr0 --prefix 24 --gateway 192.0.2.1 " +
		"--addresses 192.0.2.220-192.0.2.229 --pod-image e2e.example/workload:v1 --skip pod-dns,file-system-grow --timeout 3m")
	for _, check := range []string{"pod-writes-volume", "pod-logs", "pod-network", "pod-reads-moved-volume", "cleanup"} {
		assert.Contains(c.T, report, "passed "+check+"\n")
	}
	assert.Contains(c.T, report, "skipped pod-dns: --skip")
}
