package apps

import (
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/condition"
)

// The kinds of other providers, which may be installed after Moorage starts, or never.
var (
	kamajiKind           = schema.GroupKind{Group: "controlplane.cluster.x-k8s.io", Kind: "KamajiControlPlane"}
	kubeVirtClusterKind  = schema.GroupVersionKind{Group: "infrastructure.cluster.x-k8s.io", Version: "v1alpha1", Kind: "KubevirtCluster"}
	kubeVirtTemplateKind = kubeVirtClusterKind.GroupVersion().WithKind("KubevirtMachineTemplate")
)

var (
	errNoControlPlane = condition.Blocked("ControlPlaneUnavailable",
		"nothing here can run a control plane; ask the operator to install Kamaji and its Cluster API provider").Polled()
	errNoKubeVirt = condition.Blocked("SubstrateUnavailable",
		"substrate is kubevirt, and no KubeVirt provider is installed and offered; ask the operator, or create this object again with substrate proxmox")
)

// providers finds the kinds of other providers, and has a controller watch each from then on.
type providers struct {
	mapper meta.RESTMapper
	watch  func(client.Object) error

	mu    sync.Mutex
	found map[schema.GroupKind]schema.GroupVersionKind
}

// platform is what the management cluster offers just now.
type platform struct {
	// hosting is nil under moorage up.
	hosting *Hosting
	// kamaji is empty unless it is installed.
	kamaji   schema.GroupVersionKind
	kubeVirt bool
}

func (p *providers) platform(hosting *Hosting) (on platform, err error) {
	if on.hosting = hosting; hosting == nil {
		return on, nil
	}
	if on.kamaji, err = p.find(kamajiKind, "v1alpha2", "v1alpha1"); err != nil || !hosting.KubeVirt {
		return on, err
	}
	for _, kind := range []schema.GroupVersionKind{kubeVirtClusterKind, kubeVirtTemplateKind} {
		if served, err := p.find(kind.GroupKind(), kind.Version); err != nil || served.Empty() {
			return on, err
		}
	}
	on.kubeVirt = true
	return on, nil
}

// find returns the first of the versions that is served, or nothing.
func (p *providers) find(kind schema.GroupKind, versions ...string) (schema.GroupVersionKind, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if served, ok := p.found[kind]; ok {
		return served, nil
	}
	for _, version := range versions {
		_, err := p.mapper.RESTMapping(kind, version)
		if meta.IsNoMatchError(err) {
			continue
		}
		served := &metav1.PartialObjectMetadata{}
		served.SetGroupVersionKind(kind.WithVersion(version))
		if err == nil {
			err = p.watch(served)
		}
		if err != nil {
			return schema.GroupVersionKind{}, err
		}
		p.found[kind] = served.GroupVersionKind()
		break
	}
	return p.found[kind], nil
}

func (p platform) local() bool { return p.hosting == nil }

func (p platform) needKubeVirt() error {
	switch {
	case p.kubeVirt:
		return nil
	case p.local():
		return errNoKubeVirt
	}
	return errNoKubeVirt.Polled()
}
