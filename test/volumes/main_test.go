// Package volumes tests persistent volumes from the tenants' side: the installed binary, each tenant's real API server,
// controller manager and scheduler, and a simulated Proxmox whose guests run no pods.
package volumes

import (
	"fmt"
	"net/url"
	"path/filepath"
	"testing"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

// operatorVM is a VM that Moorage did not make, on the storage that the tenants share.
const operatorVM = 100

func TestMain(m *testing.M) { rig.Main(m) }

func TestVolumes(t *testing.T) {
	w := &world{sh: rig.NewShell(t)}
	w.site = w.sh.StartSite(sim.Options{})
	w.asAdmin(t, "POST", "/nodes/pve1/qemu", url.Values{"vmid": {fmt.Sprint(operatorVM)}, "scsi0": {"shared:1"}, "smbios1": {"uuid=" + operatorUUID}})
	w.up = w.sh.Start("moorage up")
	address := testkit.Loopback(t)
	for i, tenant := range []string{"a", "b"} {
		w.sh.Run(fmt.Sprintf("moorage setup --yes --tenant %s --storage shared --bridge vmbr1 --vlan %d --addresses 198.51.100.10-198.51.100.99 "+
			"--prefix 24 --gateway 198.51.100.1 --control-plane-address %s", tenant, 100+i, address))
		w.sh.Write("clusters/"+tenant+".yaml", clusterManifest(tenant, "main", 2-i))
	}
	w.plane = connect(t, filepath.Join(w.sh.State, "kubeconfig"), "a")
	w.plane.patch("ProxmoxTenant", "a", `{spec: {storages: [shared, local-lvm]}}`)
	w.sh.Run("moorage apply -f clusters --wait --timeout 5m")
	w.a, w.b = w.cluster(t, "a", "main"), w.cluster(t, "b", "main")

	for _, step := range []struct {
		name string
		run  func(*testing.T, *world)
	}{
		{"installation", testInstallation}, {"life", testLife}, {"refusals", testRefusals}, {"isolation", testIsolation},
		{"stray", testStray}, {"many", testMany}, {"death", testDeath}, {"retain", testRetain}, {"backup", testBackup},
		{"drain", testDrain}, {"fence", testFence}, {"tokens", testNoTokens}, {"off", testOff},
	} {
		passed := t.Run(step.name, func(t *testing.T) {
			w.plane.T, w.a.T, w.b.T = t, t, t
			step.run(t, w)
		})
		if !passed {
			return
		}
	}
}

func clusterManifest(tenant, name string, workers int) string {
	return fmt.Sprintf(`apiVersion: apps.cozystack.io/v1alpha1
kind: Kubernetes
metadata: {name: %[2]s, namespace: %[1]s}
spec: {version: v1.34}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: KubernetesNodes
metadata: {name: %[2]s-md0, namespace: %[1]s}
spec: {cluster: %[2]s, minReplicas: %[3]d}
`, tenant, name, workers)
}
