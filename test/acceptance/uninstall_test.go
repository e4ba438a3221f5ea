package acceptance

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

const besideACluster = `apiVersion: moorage.dev/v1alpha1
kind: ProxmoxNetworkZone
metadata: {name: default}
spec:
  site: proxmox
  bridge: vmbr1
  vlanRanges: [200-299]
  networks: [{namespace: acme, name: named, vlan: 120, addresses: [10.120.0.10-10.120.0.99], prefix: 24, gateway: 10.120.0.1}]
---
apiVersion: apps.cozystack.io/v1alpha1
kind: VirtualPrivateCloud
metadata: {name: prod, namespace: acme}
spec: {subnets: [{name: private, cidr: 10.0.0.0/24, proxmox: {}}]}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxInstance
metadata: {name: db, namespace: acme}
spec: {runtime: lxc, image: {archive: "local:vztmpl/debian.tar.zst"}, disks: [{name: data, sizeGiB: 1, mountPath: /srv, keep: true}]}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxInstance
metadata: {name: gone, namespace: acme}
spec: {runtime: lxc, image: {archive: "local:vztmpl/debian.tar.zst"}, disks: [{name: data, sizeGiB: 1, mountPath: /srv, keep: true}]}
`

// uninstallBesideWorkloads removes a site that has a cluster and its volume, a container, kept disks and VLANs.
func uninstallBesideWorkloads(sh *rig.Shell, site *rig.Site, beforeSetup sim.Snapshot) {
	t := sh.T
	sh.Run(management + `patch proxmoxtenant acme --type merge -p '{"spec": {"storages": ["shared", "local-lvm"], "archiveStorages": ["local"]}}'`)
	sh.Write("others.yaml", besideACluster)
	sh.Write("cluster.yaml", strings.ReplaceAll(blog("minReplicas: 1"), "tenant-acme", "acme"))
	sh.Write("volume.yaml", read(t, "examples/demo-volume.yaml"))
	sh.Run("moorage apply -f cluster.yaml -f others.yaml --wait; moorage delete instance gone -n acme; moorage kubeconfig blog > blog.kubeconfig; kubectl --kubeconfig blog.kubeconfig create -f volume.yaml")
	testkit.Eventually(t, func() error {
		if worker := site.Running("kubernetes-blog")[0]; !strings.Contains(fmt.Sprint(worker.Config), "wwn=") {
			return fmt.Errorf("no volume in %v", worker.Config)
		}
		return nil
	})
	site.ResetCalls()
	steps := sh.Run("moorage uninstall --dry-run")
	assert.Regexp(t, "would delete .*Kubernetes acme/blog", steps)
	assert.Equal(t, 5, strings.Count(steps, "would destroy guest"), "a worker, a holder, two containers and a template:\n%s", steps)
	_, err := sh.Try("moorage uninstall")
	require.ErrorContains(t, err, "nothing was changed")
	assert.Empty(t, site.Writes())
	sh.Run("moorage uninstall --yes --timeout 3m")
	assert.Equal(t, beforeSetup, site.Snapshot())
	assert.Empty(t, site.Incidents())
	sh.Await(management+"get -A -o name moorage,cluster-api,ipaddresses.ipam.cluster.x-k8s.io | wc -l | sed s/^/left=/", "left=0")
	sh.Run("moorage uninstall")
}
