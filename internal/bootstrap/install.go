package bootstrap

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/addon"
	"moorage.dev/moorage/internal/manifests"
)

// releaseOwner is on Helm's records, where a ClusterAddon would have its name.
const releaseOwner = "bootstrap"

// install returns once a component works.
func (p *Plan) install(ctx context.Context, c component) error {
	release, archive, err := p.release(c)
	if err != nil {
		return err
	}
	stages := []func() error{
		func() error { return p.apply(ctx, object{content: namespace(c.namespace, c.privileged)}) },
		func() error { return addon.Install(ctx, p.config, releaseOwner, release, archive) },
		func() error { return p.checkPods(ctx, c.namespace) },
	}
	for _, o := range c.objects {
		stages = append(stages, func() error { return p.apply(ctx, o) })
	}
	if c.chart.Name == moorageChart {
		stages = append(stages, func() error { return p.checkKinds(ctx) })
	}
	for _, stage := range stages {
		if err := p.await(ctx, stage); err != nil {
			return err
		}
	}
	return nil
}

// release lays the operator's changes over a component. Only Moorage's own chart comes with an archive.
func (p *Plan) release(c component) (release v1alpha1.ClusterAddonSpec, archive []byte, err error) {
	change, own := p.Spec.Charts[c.chart.Name], values{}
	if change.Values != nil {
		if err := utiljson.Unmarshal(change.Values.Raw, &own); err != nil {
			return release, nil, err
		}
	}
	text, err := json.Marshal(loader.MergeMaps(c.values, own))
	if err != nil {
		return release, nil, err
	}
	release = v1alpha1.ClusterAddonSpec{ReleaseName: c.chart.Name, TargetNamespace: c.namespace, Values: &runtime.RawExtension{Raw: text}, Chart: v1alpha1.Chart{
		Name: c.chart.Name, Version: cmp.Or(change.Version, c.chart.Version),
		Repository: cmp.Or(change.Repository, p.site.Spec.Addons.ChartRepository, c.chart.Repository),
	}}
	if c.chart.Name == moorageChart {
		archive, release.Chart.Version, err = packMoorageChart()
	}
	return release, archive, err
}

// apply returns nil once the object is as asked, and has its awaited condition.
func (p *Plan) apply(ctx context.Context, o object) error {
	text, err := json.Marshal(o.content)
	if err != nil {
		return err
	}
	applied := &unstructured.Unstructured{}
	if err := applied.UnmarshalJSON(text); err != nil {
		return err
	}
	name := applied.GetKind() + " " + applied.GetName()
	if err := p.target.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner(fieldOwner), client.ForceOwnership); err != nil {
		return fmt.Errorf("applying %s: %w", name, err)
	}
	var observed struct {
		Status v1alpha1.Observed `json:"status"`
	}
	if o.awaited == "" {
		return nil
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(applied.Object, &observed); err != nil || meta.IsStatusConditionTrue(observed.Status.Conditions, o.awaited) {
		return err
	}
	for _, c := range observed.Status.Conditions {
		if c.Status == metav1.ConditionFalse && c.Message != "" {
			return fmt.Errorf("%s: %s", name, c.Message)
		}
	}
	return fmt.Errorf("%s is not %s yet", name, o.awaited)
}

// checkPods leaves DaemonSets out: no other pod runs without Cilium's, and no volume mounts without a driver's.
func (p *Plan) checkPods(ctx context.Context, namespace string) error {
	var deployments appsv1.DeploymentList
	var sets appsv1.StatefulSetList
	if err := cmp.Or(p.target.List(ctx, &deployments, client.InNamespace(namespace)), p.target.List(ctx, &sets, client.InNamespace(namespace))); err != nil {
		return err
	}
	var first error
	check := func(workload client.Object, wanted *int32, observed int64, available, updated int32) {
		if want := ptr.Deref(wanted, 1); first == nil && (observed < workload.GetGeneration() || min(available, updated) < want) {
			first = fmt.Errorf("%s has %d of %d pods; see `kubectl --kubeconfig %s -n %s get pods`", workload.GetName(), min(available, updated), want, p.Kubeconfig(), namespace)
		}
	}
	for _, d := range deployments.Items {
		check(&d, d.Spec.Replicas, d.Status.ObservedGeneration, d.Status.AvailableReplicas, d.Status.UpdatedReplicas)
	}
	for _, s := range sets.Items {
		check(&s, s.Spec.Replicas, s.Status.ObservedGeneration, s.Status.AvailableReplicas, s.Status.UpdatedReplicas)
	}
	return first
}

// checkKinds holds the hand-over back until all that it copies can be written.
func (p *Plan) checkKinds(ctx context.Context) error {
	var crds apiextensionsv1.CustomResourceDefinitionList
	if err := p.target.List(ctx, &crds, client.HasLabels{"clusterctl.cluster.x-k8s.io"}); err != nil {
		return err
	}
	for i := range crds.Items {
		if !apihelpers.IsCRDConditionTrue(&crds.Items[i], apiextensionsv1.Established) {
			return fmt.Errorf("%s is not served yet", crds.Items[i].Name)
		}
	}
	return nil
}

// installKinds is for a cluster that gets no add-ons, since Moorage's manager cannot start without these.
func (p *Plan) installKinds(ctx context.Context) error {
	for _, crd := range manifests.Core.CRDs() {
		if err := p.await(ctx, func() error { return client.IgnoreAlreadyExists(p.target.Create(ctx, crd)) }); err != nil {
			return err
		}
	}
	return nil
}
