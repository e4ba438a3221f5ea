package bootstrap

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"

	"k8s.io/apimachinery/pkg/runtime"
)

// What the input file says that it is. No API server serves this kind.
const (
	apiVersion = "bootstrap.moorage.dev/v1alpha1"
	kind       = "ManagementCluster"
)

// Cluster is the input file. Its fields are a promise; docs/bootstrap.md describes them.
type Cluster struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   Metadata `json:"metadata"`
	Spec       Spec     `json:"spec"`
}

// Metadata names the cluster, and the tenant whose grant its VMs use.
type Metadata struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// Spec describes the cluster.
type Spec struct {
	Replicas *int `json:"replicas"`
	// Address floats between the VMs.
	Address           string   `json:"address"`
	Machines          Machines `json:"machines"`
	KubernetesVersion string   `json:"kubernetesVersion"`
	PodSubnet         string   `json:"podSubnet"`
	ServiceSubnet     string   `json:"serviceSubnet"`
	// TalosPatches are laid over the machine configuration, in order.
	TalosPatches []map[string]json.RawMessage `json:"talosPatches"`
	Volumes      Volumes                      `json:"volumes"`
	MoorageImage string                       `json:"moorageImage"`
	// ExternalManager leaves it to the operator to run `moorage manager`.
	ExternalManager bool                   `json:"externalManager"`
	Charts          map[string]ChartChange `json:"charts"`
}

// Machines describes each VM. What it leaves out comes from the tenant's grant.
type Machines struct {
	Cores     int32    `json:"cores"`
	MemoryMiB int32    `json:"memoryMiB"`
	DiskSize  string   `json:"diskSize"`
	Image     string   `json:"image"`
	Network   string   `json:"network"`
	Storage   string   `json:"storage"`
	Hosts     []string `json:"hosts"`
}

// Volumes has at most one field set. None means Local.
type Volumes struct {
	Local   *struct{} `json:"local"`
	Ceph    *Ceph     `json:"ceph"`
	LINSTOR *LINSTOR  `json:"linstor"`
}

// Ceph is an RBD pool.
type Ceph struct {
	ClusterID string   `json:"clusterID"`
	Monitors  []string `json:"monitors"`
	Pool      string   `json:"pool"`
	User      string   `json:"user"`
	// KeyFile holds the user's key, or a keyring with it. A relative path starts at the input file.
	KeyFile string `json:"keyFile"`

	key string
}

// LINSTOR is a storage pool of a controller that runs outside the cluster.
type LINSTOR struct {
	Controller  string `json:"controller"`
	StoragePool string `json:"storagePool"`
	Replicas    int    `json:"replicas"`
}

// ChartChange changes one of the charts.
type ChartChange struct {
	Repository string                `json:"repository"`
	Version    string                `json:"version"`
	Values     *runtime.RawExtension `json:"values"`
}

func (s *Spec) setDefaults() {
	s.Replicas = cmp.Or(s.Replicas, new(3))
	s.KubernetesVersion = cmp.Or(s.KubernetesVersion, "v1.34.9")
	s.PodSubnet, s.ServiceSubnet = cmp.Or(s.PodSubnet, "10.244.0.0/16"), cmp.Or(s.ServiceSubnet, "10.96.0.0/16")
	m := &s.Machines
	m.Cores, m.MemoryMiB, m.DiskSize = cmp.Or(m.Cores, 4), cmp.Or(m.MemoryMiB, 8192), cmp.Or(m.DiskSize, "64Gi")
	if l := s.Volumes.LINSTOR; l != nil {
		l.Replicas = cmp.Or(l.Replicas, 2)
	}
}

// subnets are by field. The spec must have been checked.
func (s *Spec) subnets() map[string]netip.Prefix {
	return map[string]netip.Prefix{"podSubnet": netip.MustParsePrefix(s.PodSubnet), "serviceSubnet": netip.MustParsePrefix(s.ServiceSubnet)}
}

// class names the StorageClass, after the field that is set.
func (v Volumes) class() string {
	switch {
	case v.Ceph != nil:
		return "ceph"
	case v.LINSTOR != nil:
		return "linstor"
	}
	return "local"
}

func (c *Cluster) String() string {
	return fmt.Sprintf("%s %s/%s", kind, c.Metadata.Namespace, c.Metadata.Name)
}
