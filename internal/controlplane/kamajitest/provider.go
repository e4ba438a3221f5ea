package kamajitest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/internal/pki"
)

const apiPort = 6443

// errLater is the provider's wait for something that it does not watch.
var errLater = errors.New("not yet")

type provider struct {
	client  client.Client
	dir     string
	address func() netip.Addr
	reroute func([]byte) []byte
	pods    map[client.ObjectKey]*pod
}

func (p *provider) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	plane := blank(Kind)
	err := p.client.Get(ctx, req.NamespacedName, plane)
	if old := p.pods[req.NamespacedName]; old != nil && (apierrors.IsNotFound(err) || err == nil && old.owner != plane.GetUID()) {
		delete(p.pods, req.NamespacedName)
		if err := old.stop(); err != nil {
			return ctrl.Result{}, err
		}
	}
	if err != nil || len(plane.GetOwnerReferences()) == 0 {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	cluster := &clusterv1.Cluster{}
	if err := p.client.Get(ctx, client.ObjectKey{Namespace: req.Namespace, Name: plane.GetOwnerReferences()[0].Name}, cluster); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err = p.serve(ctx, plane, cluster); errors.Is(err, errLater) {
		return ctrl.Result{RequeueAfter: 100 * time.Millisecond}, nil
	}
	return ctrl.Result{}, err
}

func (p *provider) serve(ctx context.Context, plane *unstructured.Unstructured, cluster *clusterv1.Cluster) (err error) {
	var wanted struct {
		Spec spec `json:"spec"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(plane.Object, &wanted); err != nil {
		return err
	}
	key := client.ObjectKeyFromObject(plane)
	running := p.pods[key]
	if running == nil {
		if running, err = newPod(plane, filepath.Join(p.dir, string(plane.GetUID())), p.address()); err != nil {
			return err
		}
		p.pods[key] = running
	}
	if err := p.publish(ctx, plane, cluster, running.address); err != nil {
		return err
	}
	if err := running.run(ctx, p.client, cluster, wanted.Spec); err != nil {
		return err
	}
	if err := p.writeSecrets(ctx, plane, running); err != nil {
		return err
	}
	if !cluster.Spec.ControlPlaneEndpoint.IsValid() || !ptr.Deref(cluster.Status.Initialization.InfrastructureProvisioned, false) {
		return errLater
	}
	status, err := json.Marshal(map[string]any{"status": map[string]any{
		"ready": true, "version": wanted.Spec.Version, "externalManagedControlPlane": true,
		"initialization": map[string]bool{"controlPlaneInitialized": true},
		"conditions": []metav1.Condition{{
			Type: clusterv1.AvailableCondition, Status: metav1.ConditionTrue, Reason: "Available",
			ObservedGeneration: plane.GetGeneration(), LastTransitionTime: plane.GetCreationTimestamp(),
		}},
	}})
	if err != nil {
		return err
	}
	return p.client.Status().Patch(ctx, plane, client.RawPatch(types.MergePatchType, status))
}

// publish gives the endpoint to the control plane and to the infrastructure cluster, which it knows by kind alone.
func (p *provider) publish(ctx context.Context, plane *unstructured.Unstructured, cluster *clusterv1.Cluster, address netip.Addr) error {
	ref := cluster.Spec.InfrastructureRef
	mapping, err := p.client.RESTMapper().RESTMapping(schema.GroupKind{Group: ref.APIGroup, Kind: ref.Kind})
	if err != nil {
		return err
	}
	infrastructure := blank(mapping.GroupVersionKind)
	infrastructure.SetNamespace(cluster.Namespace)
	infrastructure.SetName(ref.Name)
	endpoint := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"controlPlaneEndpoint": {"host": %q, "port": %d}}}`, address, apiPort))
	if err := errors.Join(p.client.Patch(ctx, plane.DeepCopy(), endpoint), p.client.Patch(ctx, infrastructure, endpoint)); err != nil || ref.Kind != "KubevirtCluster" {
		return err
	}
	return p.client.Status().Patch(ctx, infrastructure, client.RawPatch(types.MergePatchType, []byte(`{"status": {"ready": true}}`)))
}

// writeSecrets gives the .svc kubeconfigs the address too, because nothing here resolves a Service's name.
func (p *provider) writeSecrets(ctx context.Context, plane *unstructured.Unstructured, running *pod) error {
	key := cmp.Or(plane.GetAnnotations()["kamaji.clastix.io/kubeconfig-secret-key"], "admin.conf")
	for suffix, data := range map[string]map[string][]byte{
		"-ca":               {"ca.crt": running.ca.Cert, "ca.key": running.ca.Key, corev1.TLSCertKey: running.ca.Cert, corev1.TLSPrivateKeyKey: running.ca.Key},
		"-admin-kubeconfig": running.kubeconfigs,
		"-kubeconfig":       {"value": p.reroute(running.kubeconfigs[key])},
	} {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: plane.GetNamespace(), Name: plane.GetName() + suffix}}
		_, err := controllerutil.CreateOrUpdate(ctx, p.client, secret, func() error {
			if secret.Data, secret.OwnerReferences = data, nil; suffix == "-kubeconfig" {
				secret.Type, secret.Labels = clusterv1.ClusterSecretType, map[string]string{clusterv1.ClusterNameLabel: plane.GetName()}
			}
			return controllerutil.SetControllerReference(plane, secret, p.client.Scheme())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func adminKubeconfigs(name string, ca *pki.CA, address netip.Addr) (map[string][]byte, error) {
	kubeconfigs := map[string][]byte{}
	for user, group := range map[string]string{"admin": "kubeadm:cluster-admins", "super-admin": "system:masters"} {
		pair, err := ca.Issue(pki.Leaf{CommonName: "kubernetes-" + user, Groups: []string{group}}, time.Now())
		if err != nil {
			return nil, err
		}
		server := "https://" + netip.AddrPortFrom(address, apiPort).String()
		text, err := pki.Kubeconfig{Cluster: name, User: user, Server: server, CACert: ca.Cert, Client: pair}.Marshal()
		if err != nil {
			return nil, err
		}
		kubeconfigs[user+".conf"], kubeconfigs[user+".svc"] = text, text
	}
	return kubeconfigs, nil
}
