package platform

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
	"moorage.dev/moorage/test/rig"
)

// tenancy is `moorage up` with the tenants rival and acme. Acme has a kubeconfig, and the cluster shop with one worker.
type tenancy struct {
	*rig.Shell
	site           *rig.Site
	metrics        string
	acmeConfig     *rest.Config
	acme, operator client.Client
}

const addAcme = "moorage tenant add acme --storage shared --hosts pve1,pve2 --bridge vmbr1 --vlan 120 --addresses 10.0.120.10-10.0.120.99 " +
	"--prefix 24 --gateway 10.0.120.1 --dns 10.0.120.1 --quota guests=1,memory=64Gi,volumes=1Ti,subnets=1"

const zone = `apiVersion: moorage.dev/v1alpha1
kind: ProxmoxNetworkZone
metadata: {name: %s}
spec: {site: proxmox, bridge: %s, vlanRanges: ["300-309"], namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}}
---
`

func app(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: apps.cozystack.io/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: %s\n---\n", kind, name, spec)
}

func TestATenantsKubeconfig(t *testing.T) {
	t.Parallel()
	planetest.NeedPrograms(t)
	sh := newShell(t)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(sh.Run(`tail -n 40 "$MOORAGE_STATE/logs/moorage.log"`))
		}
		sh.Run("moorage down")
	})
	topology := sim.DefaultTopology()
	for i := range topology.Hosts {
		topology.Hosts[i].Bridges = append(topology.Hosts[i].Bridges, sim.Bridge{Name: "vmbr2", VLANAware: true}, sim.Bridge{Name: "vmbr3", VLANAware: true})
	}
	address := testkit.Loopback(t).String()
	s := tenancy{Shell: sh, site: sh.StartSite(sim.Options{Topology: topology}), metrics: address + ":8080"}
	sh.Start("moorage up --metrics-address " + s.metrics).Says("Moorage is running")
	refused(sh, addAcme, "there is no site yet")
	sh.Run("moorage setup --yes --tenant rival --storage shared --bridge vmbr1 --vlan 42 --addresses 10.0.42.10-10.0.42.99 --prefix 24 --gateway 10.0.42.1 " +
		"--control-plane-address " + address)
	sh.Run(addAcme + " >acme.kubeconfig")
	s.acmeConfig, s.acme = rig.Connect(t, filepath.Join(sh.Dir, "acme.kubeconfig"))
	_, s.operator = rig.Connect(t, filepath.Join(sh.State, "kubeconfig"))
	sh.Write("zones.yaml", fmt.Sprintf(zone, "ours", "vmbr2", "acme")+fmt.Sprintf(zone, "theirs", "vmbr3", "rival"))
	sh.Write("shop.yaml", app("Kubernetes", "shop", "{}")+app("KubernetesNodes", "shop-md0", "{cluster: shop, minReplicas: 1}")+
		app("VirtualPrivateCloud", "net", "{subnets: [{name: a, cidr: 10.1.0.0/24, proxmox: {zone: ours}}]}"))
	sh.Run("moorage apply -f zones.yaml --wait; moorage --kubeconfig acme.kubeconfig apply -f shop.yaml --wait --timeout 5m")

	for _, step := range []struct {
		name string
		run  func(tenancy)
	}{
		{"may do nothing but write the apps kinds and instances in its namespace", checkRights},
		{"reads its own clusters' kubeconfigs, by name only", checkSecrets},
		{"cannot touch the metadata that controllers act on", checkMetadata},
		{"gets past its grant through no field", checkFields},
		{"has its usage reported", checkUsage},
		{"is revoked and issued again", checkRevocation},
	} {
		t.Run(step.name, func(t *testing.T) {
			in := s
			in.Shell = sh.In(t)
			step.run(in)
		})
	}
}

// checkRights has the API server list them all. Those that hold across the cluster show in each namespace.
func checkRights(s tenancy) {
	var rights []string
	for _, namespace := range []string{"acme", "rival", v1alpha1.SystemNamespace} {
		review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}
		require.NoError(s.T, s.acme.Create(s.T.Context(), review))
		require.False(s.T, review.Status.Incomplete)
		for _, rule := range review.Status.ResourceRules {
			// Every user may ask about itself.
			if !strings.HasPrefix(rule.Resources[0], "selfsubject") {
				rights = append(rights, fmt.Sprint(namespace, rule.Resources, rule.ResourceNames, rule.Verbs))
			}
		}
	}
	assert.ElementsMatch(s.T, []string{
		"acme[kuberneteses kubernetesnodeses virtualprivateclouds] [] [get list watch create update patch delete deletecollection]",
		"acme[proxmoxinstances] [] [get list watch create update patch delete deletecollection]",
		"acme[secrets] [kubernetes-shop-admin-kubeconfig -] [get]",
	}, rights)
	for _, object := range []client.Object{&v1alpha1.ProxmoxMachine{}, &v1alpha1.AddressPool{}, &corev1.Secret{}} {
		object.SetNamespace("acme")
		object.SetName("mine")
		assert.True(s.T, apierrors.IsForbidden(s.acme.Create(s.T.Context(), object)), "%T", object)
	}
	err := s.acme.Status().Patch(s.T.Context(), appObject("Kubernetes", "shop"), client.RawPatch(types.MergePatchType, []byte("{}")))
	assert.True(s.T, apierrors.IsForbidden(err), "writing a status: %v", err)

	assert.Contains(s.T, s.Run("moorage --kubeconfig acme.kubeconfig status"), "cluster acme/shop")
	refused(s.Shell, "moorage --kubeconfig acme.kubeconfig apply -n rival -f shop.yaml", "forbidden")
}

func checkSecrets(s tenancy) {
	ctx := s.T.Context()
	// Names that a tenant could aim at: another tenant's cluster, and a Secret that is not its cluster's.
	for _, key := range []metav1.ObjectMeta{{Namespace: "rival", Name: apps.KubeconfigSecretName("shop")}, {Namespace: "acme", Name: apps.KubeconfigSecretName("other")}} {
		require.NoError(s.T, s.operator.Create(ctx, &corev1.Secret{ObjectMeta: key}))
	}
	// The tenant names a cluster after that Secret.
	require.NoError(s.T, s.acme.Create(ctx, appObject("Kubernetes", "other")))
	s.awaitBlocked("Kubernetes", "other", "Secret kubernetes-other-admin-kubeconfig exists")
	var all corev1.SecretList
	require.NoError(s.T, s.operator.List(ctx, &all))
	var readable, tokens []string
	for i := range all.Items {
		key := client.ObjectKeyFromObject(&all.Items[i])
		if err := s.acme.Get(ctx, key, &corev1.Secret{}); !apierrors.IsForbidden(err) {
			readable = append(readable, key.String())
		}
		if all.Items[i].Data[v1alpha1.TokenSecretKey] != nil {
			tokens = append(tokens, key.String())
		}
	}
	assert.Contains(s.T, tokens, "moorage-system/tenant-acme")
	assert.Equal(s.T, []string{"acme/" + apps.KubeconfigSecretName("shop")}, readable)
	assert.Contains(s.T, s.Run("moorage --kubeconfig acme.kubeconfig kubeconfig shop >shop.kubeconfig; kubectl --kubeconfig shop.kubeconfig get nodes"), " Ready ")
}

func appObject(kind, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(appsv1.GroupVersion.WithKind(kind))
	object.SetNamespace("acme")
	object.SetName(name)
	return object
}

func (s tenancy) awaitBlocked(kind, name, why string) {
	s.T.Helper()
	testkit.Eventually(s.T, func() error {
		object := appObject(kind, name)
		if err := s.acme.Get(s.T.Context(), client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		conditions, _, err := unstructured.NestedSlice(object.Object, "status", "conditions")
		for _, c := range conditions {
			if c := c.(map[string]any); c["type"] == "Ready" && c["status"] == "False" && strings.Contains(c["message"].(string), why) {
				return nil
			}
		}
		return fmt.Errorf("%s %s is not blocked with %q: %v (%w)", kind, name, why, conditions, err)
	})
}

func checkMetadata(s tenancy) {
	ctx := s.T.Context()
	for kind, name := range map[string]string{"Kubernetes": "shop", "KubernetesNodes": "shop-md0", "VirtualPrivateCloud": "net"} {
		existing := appObject(kind, name)
		patch := func(c client.Client, metadata string, options ...client.PatchOption) error {
			return c.Patch(ctx, existing, client.RawPatch(types.MergePatchType, []byte(`{"metadata":`+metadata+`}`)), options...)
		}
		require.NoError(s.T, patch(s.acme, `{"labels":{"team":"web"},"annotations":{"example.com/moorage.dev":"x"}}`))
		for metadata, why := range map[string]string{
			`{"labels":{"moorage.dev/cluster":"other"}}`:                                                      "moorage.dev/cluster is reserved",
			`{"labels":{"cluster.x-k8s.io/cluster-name":"other"}}`:                                            "is reserved",
			`{"labels":{"clusterctl.cluster.x-k8s.io":""}}`:                                                   "is reserved",
			`{"annotations":{"clusterctl.cluster.x-k8s.io/delete-for-move":""}}`:                              "is reserved",
			`{"annotations":{"cluster.x-k8s.io/paused":""}}`:                                                  "is reserved",
			`{"finalizers":["moorage.dev/cleanup","example.com/hold"]}`:                                       "metadata.finalizers",
			`{"ownerReferences":[{"apiVersion":"v1","kind":"Namespace","name":"rival","uid":"not-the-uid"}]}`: "metadata.ownerReferences",
		} {
			assert.ErrorContains(s.T, patch(s.acme, metadata), why, "patching a %s with %s", kind, metadata)
			created := appObject(kind, name+"2")
			var fields map[string]any
			require.NoError(s.T, json.Unmarshal([]byte(metadata), &fields))
			fields["namespace"], fields["name"] = "acme", created.GetName()
			created.Object["metadata"], created.Object["spec"] = fields, existing.Object["spec"]
			assert.ErrorContains(s.T, s.acme.Create(ctx, created), why, "creating a %s with %s", kind, metadata)
			assert.NoError(s.T, patch(s.operator, metadata, client.DryRunAll), "the operator may")
		}
		assert.ErrorContains(s.T, patch(s.acme, `{"finalizers":null}`), "metadata.finalizers", kind)
		assert.ErrorContains(s.T, s.acme.Delete(ctx, existing, client.PropagationPolicy(metav1.DeletePropagationOrphan)), "cannot orphan", kind)

		require.NoError(s.T, patch(s.operator, `{"labels":{"moorage.dev/note":"kept"}}`))
		assert.ErrorContains(s.T, patch(s.acme, `{"labels":{"moorage.dev/note":null}}`), "is reserved", kind)
		assert.NoError(s.T, patch(s.acme, `{"labels":{"team":null}}`), "what the operator wrote is in nobody's way")
		assert.NoError(s.T, s.acme.Delete(ctx, existing, client.DryRunAll))

		require.NoError(s.T, s.acme.Patch(ctx, existing, client.RawPatch(types.MergePatchType, []byte(`{"status":{"conditions":null}}`))))
		assert.Contains(s.T, existing.Object["status"], "conditions", "a status that comes with the object is ignored")
	}
}

// checkFields tries fields that name something on Proxmox, or something of another tenant's.
// TestEveryFieldsReachIsDecided, in internal/apps, has the whole list.
func checkFields(s tenancy) {
	ctx := s.T.Context()
	type attempt struct{ kind, name, spec, why string }
	pool := func(name, spec, why string) attempt {
		return attempt{"KubernetesNodes", "shop-" + name, "{cluster: shop, minReplicas: 1, " + spec + "}", why}
	}
	attempts := []attempt{
		pool("storage", "proxmox: {storage: local-lvm, full: true}", "storage local-lvm is not granted"),
		pool("pool", "proxmox: {pool: moorage-rival}", "not this namespace's Proxmox pool"),
		pool("vlan", "proxmox: {network: {bridge: vmbr1, vlan: 42}}", "not granted"),
		pool("untagged", "proxmox: {network: {bridge: vmbr0}}", "not granted"),
		pool("network", "proxmox: {network: {name: rival}}", "not granted"),
		pool("subnet", "proxmox: {network: {vpc: foreign, subnet: a}}", "foreign"),
		pool("nic", "proxmox: {additionalNetworks: [{name: net1, vpc: foreign, subnet: a}]}", "foreign"),
		pool("template", "proxmox: {templateTags: [private]}", "private"),
		pool("build", "talos: {version: v1.12.1}", "v1.12.1"),
		pool("gpu", "gpus: [{name: a100}]", "a100"),
		pool("quota", "instanceType: u1.small", "quota"),
		pool("kubevirt", "substrate: kubevirt", "kubevirt"),
		{"Kubernetes", "addresses", "{proxmox: {ipv4Config: {addresses: [10.0.42.10-10.0.42.20], gateway: 10.0.42.1}}}", "not granted"},
		{"Kubernetes", "hosts", "{proxmox: {allowedNodes: [pve3]}}", "host pve3 is not granted"},
		{"VirtualPrivateCloud", "foreign", "{subnets: [{name: a, cidr: 10.2.0.0/24, proxmox: {zone: theirs}}]}", "theirs"},
		{"VirtualPrivateCloud", "second", "{subnets: [{name: a, cidr: 10.3.0.0/24, proxmox: {zone: ours}}]}", "quota"},
	}
	// A template outside the site's pool, as another user of Proxmox would keep one.
	_, err := s.site.Do("POST", "/nodes/pve1/qemu", map[string][]string{"vmid": {"500"}, "scsi0": {"shared:1"}, "tags": {"private"}, "template": {"1"}})
	require.NoError(s.T, err)
	for _, a := range attempts {
		object := lab.Parse(s.T, app(a.kind, a.name, a.spec))[0]
		object.SetNamespace("acme")
		require.NoError(s.T, s.acme.Create(ctx, object), a.spec)
	}
	for _, a := range attempts {
		s.awaitBlocked(a.kind, a.name, a.why)
	}

	guests := lab.Guests(s.site.Server)
	require.Len(s.T, guests, 1, "nothing but the first worker was made")
	assert.Equal(s.T, "moorage-acme", guests[0].Pool)
	assert.Contains(s.T, guests[0].Config["net0"], "tag=120")
}

func checkUsage(s tenancy) {
	assert.JSONEq(s.T, `{"tenants": [{"name": "acme", "site": "proxmox", "resources": [
		{"resource": "guests", "used": 1, "quota": 1},
		{"resource": "cores", "used": 1},
		{"resource": "memory", "used": 4294967296, "quota": 68719476736},
		{"resource": "disk", "used": 21474836480},
		{"resource": "subnets", "used": 1, "quota": 1},
		{"resource": "loadBalancers", "used": 0},
		{"resource": "volumes", "used": 0, "quota": 1099511627776}]}]}`, s.Run("moorage tenant usage acme -o json"))
	assert.Regexp(s.T, `(?s)acme +memory +4Gi +64Gi\n.*rival +guests +0 +-\n`, s.Run("moorage tenant usage"))
	text, err := get(s.T, "http://"+s.metrics+"/metrics")
	require.NoError(s.T, err)
	assert.Equal(s.T, 1.0, scrape(text).sum("moorage_tenant_used", `tenant="acme"`, `resource="guests"`))

	refused(s.Shell, addAcme, "tenant acme exists")
	refused(s.Shell, "moorage tenant add other --storage shared --quota cpus=4", `"cpus" is none of`)
	assert.Contains(s.T, s.Run("moorage tenant add other --storage shared --dry-run"), "first: 12000")
	refused(s.Shell, "moorage tenant usage other", "there is no tenant other")
}

func checkRevocation(s tenancy) {
	list := func(c client.Client) error {
		return c.List(s.T.Context(), &appsv1.KubernetesList{}, client.InNamespace("acme"))
	}
	require.NoError(s.T, list(s.acme))
	forwarded := strings.Replace(s.acmeConfig.Host, "127.0.0.1", "localhost", 1)
	s.Run("moorage tenant revoke acme; moorage tenant kubeconfig acme --valid-for 1h --server " + forwarded + " >new.kubeconfig")
	testkit.Eventually(s.T, func() error {
		if err := list(s.acme); !apierrors.IsUnauthorized(err) {
			return fmt.Errorf("the old kubeconfig still works (%w)", err)
		}
		return nil
	})
	config, renewed := rig.Connect(s.T, filepath.Join(s.Dir, "new.kubeconfig"))
	assert.Equal(s.T, forwarded, config.Host)
	assert.Empty(s.T, config.KeyData, "nothing of the operator's is in it")
	assert.NoError(s.T, list(renewed))
}
