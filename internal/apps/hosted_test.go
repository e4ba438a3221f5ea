package apps_test

import (
	"context"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"maps"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	workloadv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/examples"
	"moorage.dev/moorage/internal/addon/addontest"
	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/cli/status"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/controlplane/kamajitest"
	"moorage.dev/moorage/internal/manager"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/setup"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/talosguest"
	"moorage.dev/moorage/internal/testkit"
)

const image = "127.0.0.1:1/moorage:v1"

var kubeVirt = schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1alpha1"}

// hosted is one namespace of a management cluster that runs all of Moorage, with Cluster API.
type hosted struct {
	*testing.T
	env       *planetest.Env
	namespace string
}

// TestHosted is moorage manager with a stand-in for Kamaji, a simulated Proxmox and simulated Talos guests.
func TestHosted(t *testing.T) {
	t.Parallel()
	env := planetest.Start(t, planetest.Options{ClusterAPI: true})
	var charts []addontest.Chart
	for _, chart := range apps.Charts() {
		charts = append(charts, addontest.Chart{Name: chart.Name, Version: chart.Version, Files: map[string]string{
			"templates/values.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{.Chart.Name}} }, data: {values: {{toJson .Values | quote}} }}",
		}})
	}
	repository := addontest.Serve(t, charts...).URL
	site := startSite(t, env, repository)
	startManager(t, env, apps.Hosting{Image: image, KubeVirt: true, ChartRepository: repository, ImageFactory: "http://127.0.0.1:1"})

	acme := hosted{t, env, "acme"}
	shop := &appsv1.Kubernetes{ObjectMeta: acme.named("shop")}
	acme.create("Kubernetes", "shop", `oidc: {mode: System, users: [{email: a@example.com, role: admin}]}`)
	acme.await(shop, v1alpha1.ReadyCondition, "False ControlPlaneUnavailable")

	t.Log("Providers are found without a restart.")
	kamajitest.Start(t, env.Config, func() netip.Addr { return testkit.Loopback(t) })
	for _, kind := range []string{"KubevirtCluster", "KubevirtMachine", "KubevirtMachineTemplate"} {
		kamajitest.InstallKind(t, env.Config, kubeVirt.WithKind(kind), "v1beta1")
	}
	t.Run("proxmox", func(t *testing.T) { t.Parallel(); testOnProxmox(hosted{t, env, "acme"}, shop, site) })
	t.Run("kubevirt", func(t *testing.T) { t.Parallel(); testOnKubeVirt(hosted{t, env, env.Namespace(t)}) })
}

func testOnProxmox(h hosted, shop *appsv1.Kubernetes, site *sim.Server) {
	ctx, c := h.Context(), h.env.Client
	pool, deployment := &appsv1.KubernetesNodes{ObjectMeta: h.named("shop-md0")}, &clusterv1.MachineDeployment{ObjectMeta: h.named("kubernetes-shop-md0")}
	h.create("KubernetesNodes", pool.Name, `cluster: shop, maxReplicas: 2, instanceType: u1.large`)
	h.await(pool, v1alpha1.ReadyCondition, "True NoMachines")
	h.await(shop, v1alpha1.ReadyCondition, "True NoMachines")
	assert.Equal(h, appsv1.SubstrateProxmox, shop.Spec.Substrate)
	assert.ErrorContains(h, h.edit(shop, `substrate: kubevirt`), "substrate cannot change")
	h.await(shop, appsv1.AddonsReadyCondition, "True AddonsReady")
	h.await(shop, appsv1.AutoscalerReadyCondition, "Unknown Starting")
	workload := h.connect(shop.Name, "")
	cilium, admins := &corev1.ConfigMap{}, &rbacv1.ClusterRoleBinding{}
	require.NoError(h, workload.Get(ctx, client.ObjectKey{Namespace: "kube-system", Name: "cilium"}, cilium))
	assert.Regexp(h, `"k8sServiceHost":"127\.[0-9.]+","k8sServicePort":6443`, cilium.Data["values"])
	require.NoError(h, workload.Get(ctx, client.ObjectKey{Name: "moorage:oidc-admin"}, admins))
	assert.Equal(h, "a@example.com", admins.Subjects[0].Name)

	h.Log("The autoscaler's account takes the pool up from zero, and a Talos guest joins.")
	h.get(deployment)
	assert.Equal(h, "1800m", deployment.Annotations["capacity.cluster-autoscaler.kubernetes.io/cpu"])
	pod := &workloadv1.Deployment{ObjectMeta: h.named("kubernetes-shop-autoscaler")}
	h.get(pod)
	config := rest.CopyConfig(h.env.Config)
	config.Impersonate.UserName = "system:serviceaccount:acme:" + pod.Spec.Template.Spec.ServiceAccountName
	autoscaler, err := client.New(config, client.Options{Scheme: c.Scheme()})
	require.NoError(h, err)
	scale := func(deployment client.Object, replicas int) error {
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas))
		return autoscaler.SubResource("scale").Patch(ctx, deployment, patch, client.WithSubResourceBody(&autoscalingv1.Scale{}))
	}
	testkit.Eventually(h.T, func() error { return scale(deployment, 1) })
	require.NoError(h, h.edit(pool, `roles: [web]`))
	h.await(pool, v1alpha1.ReadyCondition, "True Ready")
	h.await(shop, v1alpha1.ReadyCondition, "True Ready")
	var nodes corev1.NodeList
	require.NoError(h, workload.List(ctx, &nodes))
	require.Len(h, nodes.Items, 1)
	node := nodes.Items[0]
	assert.True(h, strings.HasPrefix(node.Spec.ProviderID, "proxmox://"))
	assert.Equal(h, "u1.large", node.Labels[corev1.LabelInstanceTypeStable])
	snapshot, err := status.Load(ctx, c, h.namespace)
	require.NoError(h, err)
	assert.True(h, slices.ContainsFunc(status.Build(snapshot).Clusters[0].Children, func(n *status.Node) bool {
		return n.Kind == kamajitest.Kind.Kind && n.State == status.Ready
	}), "moorage status shows the control plane")

	h.Log("It may change nothing else.")
	assert.True(h, apierrors.IsForbidden(scale(&clusterv1.MachineDeployment{ObjectMeta: h.named("kubernetes-other-md0")}, 1)))
	assert.True(h, apierrors.IsForbidden(autoscaler.Update(ctx, &clusterv1.Machine{ObjectMeta: h.named("other")})))
	assert.True(h, apierrors.IsForbidden(autoscaler.Update(ctx, deployment.DeepCopy())))
	assert.True(h, apierrors.IsForbidden(autoscaler.List(ctx, &corev1.SecretList{}, client.InNamespace(h.namespace))))

	h.Log("A claim gets a disk.")
	for document := range strings.SplitSeq(examples.DemoVolume, "\n---\n") {
		obj := &unstructured.Unstructured{}
		require.NoError(h, yaml.Unmarshal([]byte(document), obj))
		testkit.Eventually(h.T, func() error { return workload.Create(ctx, obj) })
	}
	testkit.Eventually(h.T, func() error {
		var attachments storagev1.VolumeAttachmentList
		if err := workload.List(ctx, &attachments); err != nil || len(attachments.Items) > 0 && attachments.Items[0].Status.Attached {
			return err
		}
		return fmt.Errorf("nothing is attached: %+v", attachments.Items)
	})
	require.NoError(h, workload.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace("default"), client.GracePeriodSeconds(0)))

	h.Log("It marks the machine, and takes the pool back to zero.")
	machine := &clusterv1.Machine{ObjectMeta: h.named(node.Name)}
	testkit.Eventually(h.T, func() error {
		h.get(machine)
		metav1.SetMetaDataAnnotation(&machine.ObjectMeta, clusterv1.DeleteMachineAnnotation, "now")
		return autoscaler.Update(ctx, machine)
	})
	require.NoError(h, scale(deployment, 0))
	h.await(pool, v1alpha1.ReadyCondition, "True NoMachines")
	assert.False(h, slices.ContainsFunc(slices.Collect(maps.Values(site.Snapshot().Guests)), func(g sim.Guest) bool { return g.Config["name"] == node.Name }))

	h.Log("A secretRef reads only what is shared with this cluster.")
	own := &corev1.Secret{ObjectMeta: h.named("own"), StringData: map[string]string{"config.yaml": "kind: Other"}}
	own.Labels = map[string]string{"moorage.dev/shared-with": shop.Name}
	require.NoError(h, c.Create(ctx, own))
	require.NoError(h, h.edit(shop, `oidc: {mode: CustomConfig, users: [], customConfig: {secretRef: {name: kubernetes-shop-ca}}}`))
	h.await(shop, v1alpha1.ReadyCondition, "False SecretNotShared")
	h.await(shop, appsv1.AccessReadyCondition, "True AccessReady")
	assert.True(h, apierrors.IsNotFound(workload.Get(ctx, client.ObjectKeyFromObject(admins), admins)))
	require.NoError(h, h.edit(shop, `oidc: {customConfig: {secretRef: {name: own}}}`))
	h.await(shop, v1alpha1.ReadyCondition, "False InvalidAuthentication Secret own: it must have kind")

	h.delete(shop, kamajitest.Kind, workloadv1.SchemeGroupVersion.WithKind("Deployment"), rbacv1.SchemeGroupVersion.WithKind("Role"), corev1.SchemeGroupVersion.WithKind("Secret"))
}

// testOnKubeVirt has no grant, and nothing that runs a VM.
func testOnKubeVirt(h hosted) {
	ctx, c := h.Context(), h.env.Client
	shop, pool := &appsv1.Kubernetes{ObjectMeta: h.named("shop")}, &appsv1.KubernetesNodes{ObjectMeta: h.named("shop-md0")}
	h.create("Kubernetes", shop.Name, ``)
	h.create("KubernetesNodes", pool.Name, `cluster: shop, minReplicas: 1, maxReplicas: 1`)
	h.await(pool, v1alpha1.ReadyCondition, "is starting")
	h.await(shop, appsv1.AccessReadyCondition, "True AccessReady")

	h.Log("The substrate that was left out cannot change, even by way of dropping it.")
	assert.Equal(h, appsv1.SubstrateKubeVirt, shop.Spec.Substrate)
	for _, obj := range []client.Object{shop, pool} {
		require.NoError(h, h.edit(obj, `substrate: null`))
		assert.ErrorContains(h, h.edit(obj, `substrate: proxmox`), "substrate cannot change")
	}

	h.Log("The machine's kubelet gets its certificate with the bootstrap token.")
	vms := &unstructured.UnstructuredList{}
	vms.SetGroupVersionKind(kubeVirt.WithKind("KubevirtMachineList"))
	require.NoError(h, c.List(ctx, vms, client.InNamespace(h.namespace)))
	require.Len(h, vms.Items, 1)
	talos := &corev1.Secret{ObjectMeta: h.named("kubernetes-shop-talos")}
	h.get(talos)
	keyPEM, err := pki.NewKey()
	require.NoError(h, err)
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	require.NoError(h, err)
	csr := &certificatesv1.CertificateSigningRequest{ObjectMeta: metav1.ObjectMeta{Name: "worker"}, Spec: certificatesv1.CertificateSigningRequestSpec{
		SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName, Usages: []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
	}}
	csr.Spec.Request, err = certutil.MakeCSR(key, &pkix.Name{CommonName: "system:node:" + vms.Items[0].GetName(), Organization: []string{"system:nodes"}}, nil, nil)
	require.NoError(h, err)
	kubelet := h.connect(shop.Name, string(talos.Data[v1alpha1.TalosBootstrapTokenKey]))
	testkit.Eventually(h.T, func() error { return kubelet.Create(ctx, csr) })
	testkit.Eventually(h.T, func() error {
		if err := kubelet.Get(ctx, client.ObjectKeyFromObject(csr), csr); err != nil || len(csr.Status.Certificate) > 0 {
			return err
		}
		return errors.New("the request is not signed")
	})

	h.delete(shop, kamajitest.Kind, kubeVirt.WithKind("KubevirtCluster"), kubeVirt.WithKind("KubevirtMachineTemplate"))
}

// proposals is an operator who takes each one.
type proposals struct{}

func (proposals) Ask(q setup.Question) (string, error) { return q.Proposal, nil }
func (proposals) Reject(err error) error               { return err }

func startSite(t *testing.T, env *planetest.Env, charts string) *sim.Server {
	guests := talosguest.New(talosguest.Options{})
	t.Cleanup(guests.Close)
	server, err := sim.Start(sim.Options{Guests: guests})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	factory := httptest.NewServer(talosguest.Factory())
	t.Cleanup(factory.Close)
	connection, err := proxmox.Connect([]string{server.URL()}, proxmox.Trust{CA: string(server.CAPEM())})
	require.NoError(t, err)
	admin, err := proxmox.NewToken(server.AdminToken())
	require.NoError(t, err)
	plan, err := setup.Make(t.Context(), connection, admin, env.Client, setup.Request{
		Site: "lab", Tenant: "acme", Endpoints: []string{server.URL()}, TLS: v1alpha1.SiteTLS{CA: string(server.CAPEM())},
		Addresses: "192.0.2.100-192.0.2.199", ControlPlaneAddress: "127.0.0.1", ImageFactory: factory.URL, ChartRepository: charts,
	}, proposals{})
	require.NoError(t, err)
	for _, name := range []string{v1alpha1.SystemNamespace, "acme"} {
		require.NoError(t, client.IgnoreAlreadyExists(env.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})))
	}
	require.NoError(t, plan.Take(t.Context()))
	plan.Site.Spec.ControlPlaneAddress, plan.Site.Spec.MoorageImage, plan.Site.Spec.OIDC.IssuerURL = "", image, "https://127.0.0.1:1"
	for _, obj := range plan.Objects() {
		require.NoError(t, env.Client.Create(t.Context(), obj))
	}
	return server
}

func startManager(t *testing.T, env *planetest.Env, hosting apps.Hosting) {
	ctx, cancel := context.WithCancel(context.Background())
	mgr, err := manager.New(ctx, env.Config, manager.Options{Log: planetest.Logger(t), SpoolDir: t.TempDir(), Hosting: hosting})
	done := make(chan error)
	t.Cleanup(cancel)
	require.NoError(t, err)
	go func() { done <- mgr.Start(ctx) }()
	t.Cleanup(func() { cancel(); assert.NoError(t, <-done) })
}

func (h hosted) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: h.namespace, Name: name}
}

func (h hosted) create(kind, name, spec string) {
	h.Helper()
	obj := &unstructured.Unstructured{}
	require.NoError(h, yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s}, spec: {%s}}", appsv1.GroupVersion, kind, h.namespace, name, spec), obj))
	require.NoError(h, h.env.Client.Create(h.Context(), obj))
}

func (h hosted) edit(obj client.Object, spec string) error {
	patch, err := yaml.YAMLToJSON([]byte("{spec: {" + spec + "}}"))
	require.NoError(h, err)
	return h.env.Client.Patch(h.Context(), obj, client.RawPatch(types.MergePatchType, patch))
}

func (h hosted) get(obj client.Object) {
	h.Helper()
	require.NoError(h, h.env.Client.Get(h.Context(), client.ObjectKeyFromObject(obj), obj))
}

// await waits for a condition of the current generation whose status, reason and message hold text.
func (h hosted) await(obj condition.Object, conditionType, text string) {
	h.Helper()
	testkit.Eventually(h.T, func() error {
		obj.SetConditions(nil)
		h.get(obj)
		c := meta.FindStatusCondition(obj.GetConditions(), conditionType)
		if c == nil || c.ObservedGeneration != obj.GetGeneration() || !strings.Contains(fmt.Sprintf("%s %s %s", c.Status, c.Reason, c.Message), text) {
			return fmt.Errorf("%s of %s is not %q: %+v", conditionType, obj.GetName(), text, obj.GetConditions())
		}
		return nil
	})
}

// connect takes what moorage kubeconfig prints, with a token in place of its certificate if one is given.
func (h hosted) connect(cluster, token string) client.Client {
	h.Helper()
	secret := &corev1.Secret{ObjectMeta: h.named(apps.KubeconfigSecretName(cluster))}
	h.get(secret)
	config, err := clientcmd.RESTConfigFromKubeConfig(secret.Data[apps.KubeconfigKey])
	require.NoError(h, err)
	if token != "" {
		config = rest.AnonymousClientConfig(config)
		config.BearerToken = token
	}
	c, err := client.New(config, client.Options{})
	require.NoError(h, err)
	return c
}

// delete requires that nothing of these kinds outlives the cluster.
func (h hosted) delete(cluster *appsv1.Kubernetes, kinds ...schema.GroupVersionKind) {
	h.Helper()
	require.NoError(h, h.env.Client.Delete(h.Context(), cluster))
	testkit.Eventually(h.T, func() error {
		if err := h.env.Client.Get(h.Context(), client.ObjectKeyFromObject(cluster), cluster); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("still there: %+v", cluster.Status.Conditions)
	})
	for _, kind := range kinds {
		left := &unstructured.UnstructuredList{}
		left.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		require.NoError(h, h.env.Client.List(h.Context(), left, client.InNamespace(h.namespace), client.HasLabels{apps.ClusterLabel}))
		assert.Empty(h, left.Items, kind.Kind)
	}
}
