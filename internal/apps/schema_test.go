package apps

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/manifests"
	"moorage.dev/moorage/internal/plane/planetest"
)

const strict = client.FieldValidation("Strict")

// A refusal is of spec, or of the edit of spec by patch.
type refusal struct{ name, spec, patch, field, why string }

var refusals = map[string][]refusal{
	clusterKind: {
		{name: strings.Repeat("a", 33), why: "metadata.name must be at most 32"},
		{name: "1shop", why: "starting with a letter"},
		{spec: `version: v1.30`, field: "version", why: "supported values"},
		{spec: `version: v1.35, talos: {version: v1.11.5}`, field: "version", why: "too new for talos.version"},
		{patch: `substrate: kubevirt`, field: "substrate", why: "cannot change"},
		{spec: `storageClass: a`, patch: `storageClass: b`, field: "storageClass", why: "cannot change"},
		{spec: `proxmox: {dnsServers: [dns.example.com]}`, field: "proxmox.dnsServers[0]", why: "must be an IP address"},
		{spec: `proxmox: {ipv4Config: {addresses: [192.0.2.1-9]}}`, field: "proxmox.ipv4Config.addresses[0]", why: "a range such as"},
		{spec: `proxmox: {ipv4Config: {addresses: ["2001:db8::/64"]}}`, field: "proxmox.ipv4Config.addresses", why: "must be IPv4"},
		{spec: `proxmox: {ipv4Config: {gateway: router}}`, field: "proxmox.ipv4Config.gateway", why: "IPv4 address"},
		{spec: `proxmox: {ipv4Config: {addresses: [192.0.2.9]}, network: {vpc: a, subnet: b}}`, field: "proxmox.ipv4Config.addresses", why: "beside proxmox.network"},
		{spec: `proxmox: {network: {vpc: a}}`, field: "proxmox.network.subnet", why: "go together"},
		{spec: `proxmox: {network: {name: w, vpc: a, subnet: b}}`, field: "proxmox.network.name", why: "beside vpc"},
		{spec: `addons: {hami: {enabled: true}}`, field: "addons.hami.enabled", why: "needs gpuOperator"},
		{spec: `addons: {ouroboros: {enabled: true}}`, field: "addons.ouroboros.enabled", why: "needs ingressNginx"},
		{spec: `oidc: {mode: CustomConfig}`, field: "oidc.customConfig", why: "exactly one"},
		{spec: `oidc: {mode: CustomConfig, customConfig: {config: a, secretRef: {name: b}}}`, field: "oidc.customConfig", why: "exactly one"},
		{spec: `oidc: {mode: System}, controlPlane: {apiServer: {extraArgs: [--oidc-client-id=a]}}`, field: "controlPlane.apiServer.extraArgs", why: "conflict with oidc.mode"},
		{spec: `oidc: {mode: System}, controlPlane: {apiServer: {extraVolumes: [{name: authentication-config, secret: {}}]}}`, field: "controlPlane.apiServer.extraVolumes", why: "reserved while"},
		{spec: `controlPlane: {apiServer: {extraArgs: [--event-ttl=1h, --secure-port=1]}}`, field: "controlPlane.apiServer.extraArgs[1]", why: "the platform sets"},
		{spec: `controlPlane: {apiServer: {extraArgs: [--enable-admission-plugins=A], admissionControllers: [PodSecurity]}}`, field: "controlPlane.apiServer.extraArgs", why: "conflicts with admissionControllers"},
		{spec: `controlPlane: {apiServer: {extraArgs: [--kubelet-preferred-address-types=A]}, kubelet: {preferredAddressTypes: [Hostname]}}`, field: "controlPlane.apiServer.extraArgs", why: "conflicts with kubelet"},
		{spec: `controlPlane: {apiServer: {extraVolumes: [{name: a}]}}`, field: "controlPlane.apiServer.extraVolumes[0]", why: "exactly one of configMap"},
		{spec: `controlPlane: {apiServer: {extraVolumes: [{secret: {}}]}}`, field: "controlPlane.apiServer.extraVolumes[0].name", why: "Required"},
		{spec: `controlPlane: {apiServer: {extraVolumes: [{name: talos-ca, secret: {}}]}}`, field: "controlPlane.apiServer.extraVolumes[0].name", why: "reserved"},
		{spec: `controlPlane: {apiServer: {extraVolumes: [{name: a, secret: {}}, {name: a, configMap: {}}]}}`, field: "controlPlane.apiServer.extraVolumes", why: "a name of its own"},
		{spec: `controlPlane: {apiServer: {extraVolumeMounts: [{name: a, mountPath: /a}]}}`, field: "controlPlane.apiServer.extraVolumeMounts", why: "one of extraVolumes"},
		{spec: `controlPlane: {scheduler: {resources: {cpu: -1}}}`, field: "controlPlane.scheduler.resources.cpu", why: "positive amount"},
		{spec: `talos: {registryMirrors: {"a b": {endpoints: ["https://a.example"]}}}`, field: "talos.registryMirrors", why: "a registry's host"},
	},
	poolKind: {
		{name: "shop-" + strings.Repeat("a", 32), why: "metadata.name must be at most 36"},
		{name: "shopping-md0", field: "cluster", why: "the cluster's name, a dash"},
		{name: "shop-a-b", patch: `cluster: shop-a`, field: "cluster", why: "cannot change"},
		{spec: `substrate: kubevirt`, patch: `substrate: null`, field: "substrate", why: "cannot change"},
		{spec: `storageClass: a`, patch: `storageClass: b`, field: "storageClass", why: "cannot change"},
		{spec: `version: v1.35, talos: {version: v1.11.5}`, field: "version", why: "too new for talos.version"},
		{spec: `minReplicas: 5, maxReplicas: 4`, field: "minReplicas", why: "above maxReplicas"},
		{spec: `resources: {cpu: 2}`, field: "resources", why: "go together"},
		{spec: `resources: {cpu: "", memory: 4Gi}`, field: "resources", why: "go together"},
		{spec: `resources: {cpu: 2, memory: 4096}`, field: "resources.memory", why: "use up this memory"},
		{spec: `resources: {cpu: 2, memory: 2Gi}, kubelet: {systemReservedMemory: 1Gi, kubeReservedMemory: 1Gi}`, field: "resources.memory", why: "use up this memory"},
		{spec: `resources: {cpu: 1, memory: 2Gi}, kubelet: {kubeReservedCpu: 950m}`, field: "resources.cpu", why: "use up this CPU"},
		{spec: `diskSize: -1`, field: "diskSize", why: "positive amount"},
		{spec: `diskSize: "1e1.5"`, field: "diskSize", why: "should match"},
		{spec: `kubelet: {evictionHardMemory: 200Mi}`, field: "kubelet.evictionHardMemory", why: "both be percentages"},
		{spec: `kubelet: {evictionHardMemory: 10%}`, field: "kubelet.evictionHardMemory", why: "must be below"},
		{spec: `kubelet: {evictionHardMemory: 1Gi, evictionSoftMemory: 900Mi}`, field: "kubelet.evictionHardMemory", why: "must be below"},
		{spec: `maxUnhealthy: half`, field: "maxUnhealthy", why: "a percentage"},
		{spec: `nodeStartupTimeout: 10s`, field: "nodeStartupTimeout", why: "at least 30s"},
		{spec: `readyFalseTimeout: 0s`, field: "readyFalseTimeout", why: "positive whole number"},
		{spec: `readyUnknownTimeout: 1.5m`, field: "readyUnknownTimeout", why: "positive whole number"},
		{spec: `substrate: proxmox, logSerialConsole: true`, field: "logSerialConsole", why: "only on the kubevirt"},
		{spec: `substrate: proxmox, podCpuLimit: 2`, field: "podCpuLimit", why: "only on the kubevirt"},
		{spec: `substrate: proxmox, podCpuRequest: 500m`, field: "podCpuRequest", why: "only on the kubevirt"},
		{spec: `osImage: {builtin: {}, factory: {}}`, field: "osImage", why: "not both"},
		{spec: `osImage: {builtin: {}}, proxmox: {templateTags: [a]}`, field: "osImage", why: "both select the image"},
		{spec: `talos: {version: v1.13.5}, proxmox: {templateTags: [talos-v1.13.6]}`, field: "proxmox.templateTags", why: "agree with talos.version"},
		{spec: `talos: {sysctls: {"a b": c}}`, field: "talos.sysctls", why: "kernel parameter"},
		{spec: `talos: {registryMirrors: {"a b": {endpoints: ["https://a.example"]}}}`, field: "talos.registryMirrors", why: "a registry's host"},
		{spec: `labels: {"a b": c}`, field: "labels", why: "a label's name"},
		{spec: `labels: {topology.kubernetes.io/zone: a}`, field: "labels", why: "open to pools"},
		{spec: `taints: [{key: "a b", effect: NoSchedule}]`, field: "taints[0].key", why: "a name such as"},
		{spec: `taints: [{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}]`, field: "taints", why: "only once"},
		{spec: `proxmox: {dnsServers: [a]}`, field: "proxmox.dnsServers[0]", why: "must be an IP address"},
		{spec: `proxmox: {network: {name: w, bridge: vmbr0}}`, field: "proxmox.network.bridge", why: "the platform chooses"},
		{spec: `proxmox: {network: {name: w, vlan: 5}}`, field: "proxmox.network.vlan", why: "the platform chooses"},
		{spec: `proxmox: {network: {subnet: b}}`, field: "proxmox.network.subnet", why: "go together"},
		{spec: `proxmox: {network: {name: w, vpc: a, subnet: b}}`, field: "proxmox.network.name", why: "beside vpc"},
		{spec: `proxmox: {network: {mtu: 100}}`, field: "proxmox.network.mtu", why: "from 576"},
		{spec: `proxmox: {additionalNetworks: [{name: net0, vpc: a, subnet: b}]}`, field: "proxmox.additionalNetworks[0].name", why: "net1 to net31"},
		{spec: `proxmox: {additionalNetworks: [{name: net1, vpc: a, subnet: b}, {name: net1, vpc: a, subnet: c}]}`, field: "proxmox.additionalNetworks", why: "a name of its own"},
	},
}

func (r refusal) attempt(t *testing.T, env *planetest.Env, kind, namespace string) error {
	obj := object(t, kind, namespace, r.spec)
	if r.name != "" {
		obj.SetName(r.name)
	}
	if r.patch == "" {
		return env.Client.Create(t.Context(), obj, strict, client.DryRunAll)
	}
	require.NoError(t, env.Client.Create(t.Context(), obj, strict))
	defer func() { require.NoError(t, env.Client.Delete(t.Context(), obj)) }()
	return env.Client.Patch(t.Context(), obj, specPatch(t, r.patch))
}

func specPatch(t *testing.T, spec string) client.Patch {
	t.Helper()
	patch, err := yaml.YAMLToJSON([]byte("{spec: {" + spec + "}}"))
	require.NoError(t, err)
	return client.RawPatch(types.MergePatchType, patch)
}

func TestEveryRuleRefusesWithItsFieldAndReason(t *testing.T) {
	env := planetest.Shared(t)
	for kind, cases := range refusals {
		namespace, heard := env.Namespace(t), ""
		for _, r := range cases {
			err := r.attempt(t, env, kind, namespace)
			if !assert.True(t, apierrors.IsInvalid(err), "%s %+v: %v", kind, r, err) {
				continue
			}
			if r.field != "" {
				assert.ErrorContains(t, err, "spec."+r.field+":")
			}
			assert.ErrorContains(t, err, r.why)
			assert.NotContains(t, err.Error(), "evaluating rule")
			heard += err.Error()
		}
		for _, message := range ruleMessages(schemaOf(kind)) {
			assert.True(t, strings.Contains(heard, message), "no %s case meets the rule %q", kind, message)
		}
	}
}

func schemaOf(kind string) *apiextensionsv1.JSONSchemaProps {
	crds := manifests.CRDs()
	i := slices.IndexFunc(crds, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Spec.Names.Kind == kind })
	return crds[i].Spec.Versions[0].Schema.OpenAPIV3Schema
}

func ruleMessages(schema *apiextensionsv1.JSONSchemaProps) (messages []string) {
	for _, rule := range schema.XValidations {
		messages = append(messages, rule.Message)
	}
	for _, property := range schema.Properties {
		messages = append(messages, ruleMessages(&property)...)
	}
	if schema.Items != nil {
		messages = append(messages, ruleMessages(schema.Items.Schema)...)
	}
	return messages
}

func TestSamples(t *testing.T) {
	env := planetest.Shared(t)
	namespace := env.Namespace(t)
	create := func(obj *unstructured.Unstructured) error {
		obj.SetNamespace(namespace)
		return env.Client.Create(t.Context(), obj, strict)
	}
	for _, name := range []string{"cluster-raw-bridge", "cluster-named-network", "cluster-on-vpc"} {
		for _, obj := range samples(t, name) {
			assert.NoError(t, create(obj), name)
		}
	}
	assert.ErrorContains(t, create(samples(t, "refused/cluster-network-and-ipv4config")[0]),
		`spec.proxmox.ipv4Config.addresses: Invalid value: "object": must not be set beside proxmox.network`)
	assert.ErrorContains(t, create(samples(t, "refused/nodes-subnet-and-vlan")[0]),
		`spec.proxmox.network.vlan: Invalid value: "object": must not be set beside name or vpc and subnet`)
}

// Whatever is accepted must also decode, or one tenant's object would stop the watch for all.
func TestAcceptedObjectsDecode(t *testing.T) {
	env := planetest.Shared(t)
	namespace := env.Namespace(t)
	accepted := map[string][]string{
		clusterKind: {
			``,
			`version: "", substrate: "", host: "", storageClass: "", talos: {version: "", schematicID: ""}, oidc: {mode: ""},
			 proxmox: {network: {name: "", vpc: "", subnet: ""}, ipv4Config: {addresses: [192.0.2.0/28], gateway: ""}}`,
			`proxmox: {network: {name: workers}, ipv4Config: {addresses: [], gateway: "", prefix: 24}}`,
			`version: v1.35, talos: {version: v1.13.6}, nodeGroups: {md0: {minReplicas: 1}}, nodeHealthCheck: {a: b}`,
			`controlPlane: {apiServer: {extraArgs: [--oidc-client-id=a, --tls-cipher-suites=b], extraVolumes: [{name: a, configMap: {name: a}}],
			 extraVolumeMounts: [{name: a, mountPath: /a, readOnly: true}]}}`,
		},
		poolKind: {
			``,
			`version: "", substrate: "", instanceType: "", diskSize: "", resources: {cpu: "", memory: ""}, podCpuLimit: "", gpus: [], osImage: {},
			 maxUnhealthy: "", nodeStartupTimeout: "", readyFalseTimeout: "", kubelet: {evictionHardMemory: "", kubeReservedCpu: ""},
			 proxmox: {templateTags: [], storage: "", pool: "", network: {name: workers, bridge: "", vlan: 0, mtu: 9000}}`,
			`resources: {cpu: 2, memory: 8589934592}, diskSize: 999999999999999, minReplicas: 12`,
			`resources: {cpu: 999999999999999T, memory: 999999999999999.999Ti}, nodeStartupTimeout: 99999h99999h99999h`,
			`substrate: kubevirt, gpus: [{name: a}], logSerialConsole: true, podCpuLimit: 2`,
			`kubelet: {evictionHardMemory: 900Mi, evictionSoftMemory: 1Gi}, nodeStartupTimeout: 1h30m, maxUnhealthy: 100%`,
			`labels: {tier: web, node-role.kubernetes.io/db: "", a.node-restriction.kubernetes.io/b: c, node.kubernetes.io/d: e}`,
		},
	}
	for kind, specs := range accepted {
		for _, spec := range specs {
			obj := object(t, kind, namespace, spec)
			obj.SetName("")
			obj.SetGenerateName("shop-")
			assert.NoError(t, env.Client.Create(t.Context(), obj, strict), spec)
		}
	}
	var clusters appsv1.KubernetesList
	var pools appsv1.KubernetesNodesList
	all, err := listAll(t.Context(), env.Client, scope{client.InNamespace(namespace)}, &clusters, &pools)
	require.NoError(t, err)
	assert.Len(t, all, len(accepted[clusterKind])+len(accepted[poolKind]))
}

func TestAbsentStaysApartFromEmpty(t *testing.T) {
	env := planetest.Shared(t)
	roundTrip := func(spec string) appsv1.KubernetesNodesSpec {
		pool := poolOf(t, spec)
		pool.Namespace = env.Namespace(t)
		require.NoError(t, env.Client.Create(t.Context(), pool))
		return pool.Spec
	}
	absent, empty := roundTrip(``), roundTrip(`kernelModules: [], osImage: {builtin: {}}, maxUnavailable: 0`)
	assert.Equal(t, appsv1.KubernetesNodesSpec{
		Cluster: "shop", InstanceType: defaultInstanceType, DiskSize: appsv1.Quantity{Text: defaultDiskSize},
		Health: appsv1.Health{MaxUnhealthy: "50%", NodeStartupTimeout: "20m", ReadyUnknownTimeout: "5m", ReadyFalseTimeout: "10m"},
	}, absent)
	assert.NotNil(t, empty.KernelModules)
	assert.NotNil(t, empty.OSImage.Builtin)
	assert.NotNil(t, empty.MaxUnavailable)
}
