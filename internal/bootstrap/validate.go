package bootstrap

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"

	"moorage.dev/moorage/internal/condition"
)

const (
	maxNameLength = 48
	// minKubernetesMinor is Kamaji's.
	minKubernetesMinor = 33
	minCores           = 2
	minMemoryMiB       = 4096
	maxKeyFileBytes    = 64 << 10
)

var (
	minDiskSize  = resource.MustParse("10Gi")
	diskSize     = regexp.MustCompile(`^\d{1,7}(\.\d{1,3})?[MGT]i?$`)
	exactVersion = regexp.MustCompile(`^v1\.[1-9]\d{0,2}\.(0|[1-9]\d{0,2})$`)
	chartVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+][0-9A-Za-z.+-]+)?$`)
	repository   = regexp.MustCompile(`^(https?|oci)://[^\s@?#/][^\s@?#]*$`)
	// The charts write these into YAML as they are.
	plainName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_.-]*$`)
	fsid      = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	monitor   = regexp.MustCompile(`^[a-zA-Z0-9\[][a-zA-Z0-9.:\]-]*$`)
	cephKey   = regexp.MustCompile(`(?m)^[\x{feff}\s]*(?:key\s*=\s*)?([A-Za-z0-9+/]{30,}={0,2})\s*$`)
)

func (r *reader) checkMetadata(m *Metadata, namespace string) {
	r.require(len(m.Name) <= maxNameLength && validation.IsDNS1035Label(m.Name) == nil, "metadata.name",
		"must be a letter and then lower-case letters, digits and dashes, %d at most", maxNameLength)
	r.require(m.Namespace == "" || namespace == "" || m.Namespace == namespace, "metadata.namespace", "is not %s, which --namespace names; drop one of them", namespace)
	m.Namespace = cmp.Or(m.Namespace, namespace)
	r.require(validation.IsDNS1123Label(m.Namespace) == nil, "metadata.namespace", "must name the tenant whose grant the VMs use")
}

func (r *reader) checkCluster(s *Spec) {
	r.require(*s.Replicas == 1 || *s.Replicas == 3, "spec.replicas", "must be 1 or 3; with two, etcd would stop when either fails")
	address, _ := netip.ParseAddr(s.Address)
	r.require(s.Address == "" || address.Is4(), "spec.address", "must be an IPv4 address without a prefix, such as 192.0.2.100")
	if r.require(exactVersion.MatchString(s.KubernetesVersion), "spec.kubernetesVersion", "must be an exact release, such as v1.34.9") {
		r.require(version.MustParseSemantic(s.KubernetesVersion).Minor() >= minKubernetesMinor, "spec.kubernetesVersion", "must be v1.%d or later", minKubernetesMinor)
	}
	subnet := func(field, text string, longest int) netip.Prefix {
		const shortest = 12
		prefix, _ := netip.ParsePrefix(text)
		r.require(prefix.Addr().Is4() && prefix == prefix.Masked() && prefix.Bits() >= shortest && prefix.Bits() <= longest, field,
			"must be an IPv4 subnet from /%d to /%d, such as 10.200.0.0/16", shortest, longest)
		return prefix
	}
	pods, services := subnet("spec.podSubnet", s.PodSubnet, 22), subnet("spec.serviceSubnet", s.ServiceSubnet, 24)
	r.require(!pods.Overlaps(services), "spec.serviceSubnet", "%s overlaps the pods' %s; change one of them", services, pods)
	for i, patch := range s.TalosPatches {
		r.require(len(patch) > 0, fmt.Sprintf("spec.talosPatches[%d]", i), "is empty; remove it")
	}
}

// checkMachines leaves names to the API server, which is asked before anything is made.
func (r *reader) checkMachines(m Machines) {
	r.require(m.Cores >= minCores, "spec.machines.cores", "must be at least %d", minCores)
	r.require(m.MemoryMiB >= minMemoryMiB, "spec.machines.memoryMiB", "must be at least %d", minMemoryMiB)
	r.require(diskSize.MatchString(m.DiskSize) && minDiskSize.Cmp(resource.MustParse(m.DiskSize)) <= 0, "spec.machines.diskSize",
		"must be a size such as 64Gi, and at least %s", &minDiskSize)
}

func (r *reader) checkVolumes(v Volumes) {
	chosen := slices.DeleteFunc([]bool{v.Local != nil, v.Ceph != nil, v.LINSTOR != nil}, func(set bool) bool { return !set })
	r.require(len(chosen) <= 1, "spec.volumes", "set only one of local, ceph and linstor")
	// An empty value would otherwise read as the default, which is local disks.
	written, _ := r.Object.Object["spec"].(map[string]any)
	volumes, _ := written["volumes"].(map[string]any)
	for _, name := range []string{"ceph", "linstor"} {
		value, present := volumes[name]
		r.require(!present || value != nil, "spec.volumes."+name, "is empty; indent its fields under it")
	}
	if v.Ceph != nil {
		r.checkCeph(v.Ceph)
	}
	if l := v.LINSTOR; l != nil {
		u, err := url.Parse(l.Controller)
		r.require(err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil, "spec.volumes.linstor.controller",
			"must be the controller's URL, such as http://192.0.2.11:3370")
		r.require(plainName.MatchString(l.StoragePool), "spec.volumes.linstor.storagePool", "must name a pool that `linstor storage-pool list` shows")
		r.require(l.Replicas >= 1 && l.Replicas <= 32, "spec.volumes.linstor.replicas", "must be from 1 to 32")
	}
}

func (r *reader) checkCeph(c *Ceph) {
	const at = "spec.volumes.ceph."
	r.require(fsid.MatchString(c.ClusterID), at+"clusterID", "must be what `ceph fsid` prints")
	r.require(len(c.Monitors) > 0 && !slices.ContainsFunc(c.Monitors, func(m string) bool { return !monitor.MatchString(m) }), at+"monitors",
		"must list the monitors, each such as 192.0.2.11:6789")
	r.require(plainName.MatchString(c.Pool), at+"pool", "must name an RBD pool, with a letter and then letters, digits, dots, dashes and underscores")
	r.require(plainName.MatchString(c.User) && !strings.HasPrefix(c.User, "client."), at+"user", "must name a Ceph user, without the prefix client.")
	if !r.require(c.KeyFile != "", at+"keyFile", "must name a file with what `ceph auth get-key` prints") {
		return
	}
	path := c.KeyFile
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(r.File), path)
	}
	text, err := readStart(path, maxKeyFileBytes)
	keys := cephKey.FindAllStringSubmatch(text, -1)
	if r.require(err == nil, at+"keyFile", "%v", err) && r.require(len(keys) == 1, at+"keyFile", "%s must hold one key, and has %d", path, len(keys)) {
		c.key = keys[0][1]
	}
}

func readStart(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, limit))
	return string(text), err
}

func (r *reader) checkCharts(s *Spec) {
	known := []string{ciliumChart.Name, certManagerChart.Name, s.Volumes.chart().Name, kamajiChart.Name, operatorChart.Name, moorageChart}
	for _, name := range slices.Sorted(maps.Keys(s.Charts)) {
		change, at := s.Charts[name], "spec.charts."+name
		r.require(slices.Contains(known, name), at, "no such chart is installed; the charts are %s", condition.List(known))
		r.require(name != moorageChart || change.Repository+change.Version == "", at, "this chart is part of the program, so only its values can change")
		r.require(change.Repository == "" || repository.MatchString(change.Repository), at+".repository", "must be an https, http or oci URL without credentials")
		r.require(change.Version == "" || chartVersion.MatchString(change.Version), at+".version", "must be an exact version, such as 1.2.3")
		r.require(change.Values == nil || strings.HasPrefix(string(change.Values.Raw), "{"), at+".values", "must be a mapping")
	}
}
