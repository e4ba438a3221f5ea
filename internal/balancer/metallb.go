package balancer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	metallbv1 "go.universe.tf/metallb/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const (
	metalLBNamespace = "metallb-system"
	// metalLBName is that of the pool and of its advertisement.
	metalLBName = "moorage"
	// metalLBValues leave out FRR, which only BGP needs, and let any node announce.
	metalLBValues = `{"speaker":{"frr":{"enabled":false},"tolerations":[{"operator":"Exists"}]}}`
)

// metalLBChart is one that a site's own chart repository must hold.
func metalLBChart() v1alpha1.Chart {
	return v1alpha1.Chart{Repository: "https://metallb.github.io/metallb", Name: "metallb", Version: "0.15.2"}
}

// metalLBObjects let MetalLB announce exactly these addresses. It gives none out, and keeps one that a Service has.
func metalLBObjects(addresses []netip.Addr, nodes []string) []client.Object {
	kind := func(name string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: metallbv1.GroupVersion.String(), Kind: name}
	}
	name := metav1.ObjectMeta{Namespace: metalLBNamespace, Name: metalLBName}
	pool := &metallbv1.IPAddressPool{TypeMeta: kind("IPAddressPool"), ObjectMeta: name, Spec: metallbv1.IPAddressPoolSpec{AutoAssign: new(false)}}
	for _, address := range slices.SortedFunc(slices.Values(addresses), netip.Addr.Compare) {
		pool.Spec.Addresses = append(pool.Spec.Addresses, netip.PrefixFrom(address, address.BitLen()).String())
	}
	advertisement := &metallbv1.L2Advertisement{
		TypeMeta: kind("L2Advertisement"), ObjectMeta: name, Spec: metallbv1.L2AdvertisementSpec{IPAddressPools: []string{metalLBName}},
	}
	if nodes != nil {
		advertisement.Spec.NodeSelectors = []metav1.LabelSelector{{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelHostname, Operator: metav1.LabelSelectorOpIn, Values: nodes},
		}}}
	}
	return []client.Object{pool, advertisement}
}

// untyped keeps MetalLB's kinds out of the scheme that every cluster's client shares.
func untyped(object client.Object) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	delete(fields, "status")
	return &unstructured.Unstructured{Object: fields}, err
}

// announce installs MetalLB once there is an address for it.
func (p *pass) announce(ctx context.Context, w way, balancers []*balancer) error {
	var addresses []netip.Addr
	for _, b := range balancers {
		if b.address.IsValid() && b.claim.Spec.PoolRef.Name == w.outside.LoadBalancerPool() {
			addresses = append(addresses, b.address)
		}
	}
	if len(addresses) == 0 {
		return p.withdraw(ctx)
	}
	missing := p.keepAddon(ctx, w.tenant)
	for _, object := range metalLBObjects(addresses, w.only) {
		fields, err := untyped(object)
		if err != nil {
			return err
		}
		// The cluster may have a MetalLB that Moorage did not install, so the add-on matters only if this fails.
		if err := p.workload.Apply(ctx, client.ApplyConfigurationFromUnstructured(fields), client.FieldOwner("moorage"), client.ForceOwnership); err != nil {
			return condition.From(cmp.Or[error](missing,
				condition.Waiting("WaitingForMetalLB", "MetalLB does not take its configuration yet; look at the pods in %s: %.300v", metalLBNamespace, err))).Polled()
		}
	}
	return nil
}

func (p *pass) addon() *v1alpha1.ClusterAddon {
	const suffix, most = "-metallb", 63
	name := p.cluster.Name
	if len(name+suffix) > most {
		name = fmt.Sprintf("%.40s%.4x", name, sha256.Sum256([]byte(name)))
	}
	return &v1alpha1.ClusterAddon{ObjectMeta: metav1.ObjectMeta{Namespace: p.cluster.Namespace, Name: name + suffix}}
}

// keepAddon returns nil once the release is installed.
func (p *pass) keepAddon(ctx context.Context, t *v1alpha1.ProxmoxTenant) error {
	site := &v1alpha1.ProxmoxSite{}
	if err := p.Client.Get(ctx, client.ObjectKey{Name: t.Spec.Site}, site); err != nil {
		return err
	}
	if site.Spec.Addons.Skip {
		return condition.Blocked("NoMetalLB", "ProxmoxSite %s skips add-ons; install MetalLB in %s yourself, or ask the operator to turn them on", site.Name, metalLBNamespace)
	}
	addon, chart := p.addon(), metalLBChart()
	chart.Repository = cmp.Or(site.Spec.Addons.ChartRepository, chart.Repository)
	_, err := controllerutil.CreateOrPatch(ctx, p.Client, addon, func() error {
		metav1.SetMetaDataLabel(&addon.ObjectMeta, clusterv1.ClusterNameLabel, p.cluster.Name)
		if addon.ResourceVersion != "" && !metav1.HasLabel(addon.ObjectMeta, v1alpha1.LoadBalancerLabel) {
			return errOwnAddon
		}
		addon.Labels[v1alpha1.LoadBalancerLabel] = "true"
		addon.Spec = v1alpha1.ClusterAddonSpec{
			ClusterName: p.cluster.Name, ReleaseName: chart.Name, TargetNamespace: metalLBNamespace,
			Chart: chart, Values: &runtime.RawExtension{Raw: []byte(metalLBValues)},
		}
		return controllerutil.SetControllerReference(p.cluster, addon, p.Client.Scheme())
	})
	if client.IgnoreAlreadyExists(err) != nil && !errors.Is(err, errOwnAddon) {
		return err
	}
	return condition.Needs("ClusterAddon", addon)
}

// errOwnAddon leaves alone an add-on of the same name that a user wrote.
var errOwnAddon = errors.New("not Moorage's add-on")

// withdraw takes MetalLB's addresses away. The release stays, for the next Service.
func (p *pass) withdraw(ctx context.Context) error {
	addon := p.addon()
	if err := p.Client.Get(ctx, client.ObjectKeyFromObject(addon), addon); err != nil && !p.released {
		return client.IgnoreNotFound(err)
	}
	for _, object := range slices.Backward(metalLBObjects(nil, nil)) {
		fields, err := untyped(object)
		if err == nil {
			err = p.workload.Delete(ctx, fields)
		}
		if err != nil && !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
			return err
		}
	}
	return nil
}
