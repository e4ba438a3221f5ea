package arrivals

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/test/lab"
)

// testSamples makes a machine from each converted template, on a site like the one that the samples were written for.
func testSamples(t *testing.T) {
	topology := lab.WithStorages(sim.Storage{Name: "ceph-vm", Type: "rbd", Content: []string{"images"}, Shared: true, CapacityGiB: 4096})
	for i := range topology.Hosts {
		topology.Hosts[i].Name, topology.Hosts[i].Bridges[1].VLANAware, topology.Hosts[i].Bridges[1].MTU = fmt.Sprint("pve-", i+1), false, 9000
	}
	l := lab.New(t, sim.Options{Topology: topology})
	// The lab knows only its own tenant's token.
	t.Cleanup(l.Sim.ResetCalls)
	c, site := l.Env.Client, l.Site()
	l.Create(site)
	l.AwaitReady(site)
	for vmid, template := range map[int][2]string{9000: {"ceph-vm", "shop"}, 9001: {"local-lvm", "ubuntu-24.04;v1.34.2"}} {
		l.MakeTemplate("pve-1", vmid, template[0], "tags", template[1], "pool", lab.TemplatePool)
	}
	image := strings.NewReplacer("https://images.example.com/k8s-node-v1.30.5.img", l.Image("").Spec.URL, strings.Repeat("a", 64), l.Publish("first"))

	for _, sample := range []string{"capmox-v1alpha1", "capmox-v1alpha2", "cappx"} {
		input, err := os.ReadFile("../../internal/convert/testdata/" + sample + ".yaml")
		require.NoError(t, err)
		converted, _ := moorage(t, 0, image.Replace(string(input)), "convert -f - --site "+l.Name)
		var cluster string
		for _, object := range lab.Parse(t, converted) {
			if object.GroupVersionKind().Group != v1alpha1.GroupVersion.Group {
				continue
			}
			text, err := yaml.Marshal(object)
			require.NoError(t, err)
			switch name, namespace := object.GetName(), object.GetNamespace(); object.GetKind() {
			case "ProxmoxCluster":
				cluster = name
				create(t, c, namespace, "%s"+sampleCluster, text, name)
			case "ProxmoxMachineTemplate":
				config, _, _ := unstructured.NestedMap(object.Object, "spec", "template", "spec")
				spec, err := (&unstructured.Unstructured{Object: config}).MarshalJSON()
				require.NoError(t, err)
				create(t, c, namespace, "%s"+sampleMachine, text, name, cluster, spec)
			default:
				create(t, c, "", "%s", text)
			}
		}
	}

	for _, want := range []struct {
		namespace, name, pool string
		firstVMID             int
		config                map[string]string
		addresses             []string
	}{
		{"team-a", "shop-cp", "team-a", 0, map[string]string{"cores": "2", "memory": "4096", "scsi0": "size=40G", "net0": "bridge=vmbr0"}, []string{"192.0.2."}},
		{"team-a", "shop-workers", "team-a", 0, map[string]string{"cores": "4", "sockets": "2", "scsi0": "size=100G", "net1": "bridge=vmbr1,mtu=9000,tag=30"}, []string{"192.0.2.", "198.51.100."}},
		{"team-b", "blog-cp", "team-b", 2000, map[string]string{"cores": "4", "scsi0": "size=50G", "net0": "bridge=vmbr0,tag=120"}, []string{"203.0.113.", "2001:db8:b::"}},
		{"team-b", "blog-workers", "team-b", 2000, map[string]string{"cores": "8", "tags": "blog;worker", "net1": "bridge=vmbr1,mtu=9000"}, []string{"203.0.113.", "2001:db8:b::", "198.51.100."}},
		{"default", "lab-cp", "moorage-default", 300, map[string]string{"cores": "4", "memory": "8192", "scsi0": "size=50G", "net0": "bridge=vmbr0,firewall=1"}, nil},
		{"default", "lab-workers", "moorage-default", 300, map[string]string{"memory": "16384", "scsi0": "size=80G", "net0": "bridge=vmbr0,tag=20", "onboot": "1"}, nil},
	} {
		machine := &v1alpha1.ProxmoxMachine{ObjectMeta: metav1.ObjectMeta{Namespace: want.namespace, Name: want.name}}
		l.AwaitReady(machine)
		vm := l.Sim.Snapshot().Guests[int(machine.Spec.Placement.VMID)]
		assert.True(t, vm.Running, want.name)
		assert.Equal(t, want.pool, vm.Pool, want.name)
		if want.firstVMID != 0 {
			assert.InDelta(t, want.firstVMID, vm.VMID, 1, want.name)
		}
		for key, value := range want.config {
			assert.Subset(t, proxmox.ParseProperties(vm.Config[key]), proxmox.ParseProperties(value), "%s of %s", key, want.name)
		}
		require.Len(t, machine.Status.Addresses, 1+len(want.addresses), want.name)
		for i, prefix := range want.addresses {
			assert.Contains(t, machine.Status.Addresses[i+1].Address, prefix, want.name)
		}
	}
}

const sampleCluster = `---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: %[2]s}
spec:
  infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxCluster, name: %[2]s}
---
apiVersion: v1
kind: Secret
metadata: {name: bootstrap}
stringData: {value: "#cloud-config"}
`

const sampleMachine = `---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachine
metadata: {name: %[2]s}
spec: %[4]s
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: %[2]s}
spec:
  clusterName: %[3]s
  bootstrap: {dataSecretName: bootstrap}
  infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxMachine, name: %[2]s}
`
