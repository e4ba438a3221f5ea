package lab

import (
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
)

// BootstrapData is every machine's.
const BootstrapData = "#cloud-config\npassword: bootstrap-secret\n"

func (l *Lab) clusterScoped() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: l.Name, Labels: map[string]string{Label: l.Name}}
}

// Site returns the lab's site, not yet created.
func (l *Lab) Site() *v1alpha1.ProxmoxSite {
	return &v1alpha1.ProxmoxSite{ObjectMeta: l.clusterScoped(), Spec: v1alpha1.ProxmoxSiteSpec{
		Addons:    v1alpha1.SiteAddons{Skip: true},
		Endpoints: []string{l.Endpoint + "/api2/json"}, TLS: v1alpha1.SiteTLS{Fingerprints: []string{l.Fingerprint}},
		OperatorTokenSecret: l.SecretOf(OperatorToken), InventoryTokenSecret: l.SecretOf(InventoryToken),
	}}
}

// Tenant returns the lab's tenant, not yet created.
func (l *Lab) Tenant(storages ...string) *v1alpha1.ProxmoxTenant {
	return &v1alpha1.ProxmoxTenant{ObjectMeta: l.clusterScoped(), Spec: v1alpha1.ProxmoxTenantSpec{
		Site: l.Name, VMIDs: v1alpha1.VMIDRange{First: FirstVMID, Last: LastVMID}, Storages: storages,
		Networks: []v1alpha1.TenantNetwork{{
			Name: "default", Bridge: "vmbr1", VLAN: 100,
			Addressing: v1alpha1.Addressing{Addresses: []string{"198.51.100.10-198.51.100.50"}, Prefix: 24, Gateway: "198.51.100.1"},
		}},
	}}
}

// Image returns the lab's image, not yet created.
func (l *Lab) Image(storage string) *v1alpha1.ProxmoxImage {
	return &v1alpha1.ProxmoxImage{ObjectMeta: l.clusterScoped(), Spec: v1alpha1.ProxmoxImageSpec{Site: l.Name, URL: l.imageURL, Storage: storage}}
}

// Machine returns a machine of the cluster main, not yet created. Its VM stays stopped if a test stops it.
func (l *Lab) Machine(name string) *v1alpha1.ProxmoxMachine {
	return &v1alpha1.ProxmoxMachine{
		ObjectMeta: metav1.ObjectMeta{Namespace: l.Name, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: "main"}},
		Spec:       v1alpha1.ProxmoxMachineSpec{MachineConfig: v1alpha1.MachineConfig{DiskSize: new(resource.MustParse("2Gi")), AutoStart: new(false)}},
	}
}

func reference(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: v1alpha1.GroupVersion.Group, Kind: kind, Name: name}
}

// CreateCluster writes what Cluster API and a bootstrap provider would for a cluster.
func (l *Lab) CreateCluster(name string) *v1alpha1.ProxmoxCluster {
	meta := l.Named(name)
	infra := &v1alpha1.ProxmoxCluster{ObjectMeta: meta}
	l.Create(&corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"value": []byte(BootstrapData)}})
	l.createOwned(&clusterv1.Cluster{ObjectMeta: meta, Spec: clusterv1.ClusterSpec{InfrastructureRef: reference("ProxmoxCluster", name)}}, infra)
	return infra
}

// CreateMachine creates a machine with the Cluster API Machine that owns it.
func (l *Lab) CreateMachine(machine *v1alpha1.ProxmoxMachine, edits ...func(*clusterv1.Machine)) *v1alpha1.ProxmoxMachine {
	cluster := machine.Labels[clusterv1.ClusterNameLabel]
	owner := &clusterv1.Machine{
		ObjectMeta: l.Named(machine.Name),
		Spec: clusterv1.MachineSpec{
			ClusterName: cluster, Bootstrap: clusterv1.Bootstrap{DataSecretName: &cluster}, InfrastructureRef: reference("ProxmoxMachine", machine.Name),
		},
	}
	for _, edit := range edits {
		edit(owner)
	}
	l.createOwned(owner, machine)
	return machine
}

func (l *Lab) createOwned(owner, owned client.Object) {
	l.Create(owner)
	require.NoError(l.T, controllerutil.SetControllerReference(owner, owned, l.Env.Client.Scheme()))
	l.Create(owned)
}
