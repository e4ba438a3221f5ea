package apps

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
)

const (
	someIssuer = `{apiVersion: apiserver.config.k8s.io/v1, kind: AuthenticationConfiguration,
		jwt: [{issuer: {url: 'https://id.example.com', audiences: [a]}, claimMappings: {username: {claim: sub, prefix: a}}}]}`
	someBuild  = `version: v1.13.5, schematicID: "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"`
	someMirror = `registryMirrors: {a.example: {endpoints: ["https://b.example"]}}`
	someSize   = `{resources: {cpu: 3, memory: 3Gi}}`
	somePreset = `{resourcesPreset: m1.large}`
)

// specs set every field between them, to a value that is not its default. A value that is refused stands alone.
var specs = map[string][]string{
	clusterKind: {
		`version: v1.35, host: a.example, storageClass: a, nodeGroups: {a: {}}, nodeHealthCheck: {a: b}, maxNodeProvisionTime: 1m,
		images: {waitForKubeconfig: a, kubectl: a, talosCsrSigner: a}, talos: {timeServers: [a], imageFactoryURL: a, installerRepository: a, ` + someBuild + `, ` + someMirror + `},
		oidc: {mode: System},
		proxmox: {insecure: true, allowedNodes: [a], dnsServers: [192.0.2.53], ipv4Config: {addresses: [198.51.100.9], gateway: 198.51.100.2, prefix: 25},
			ccm: {credentialsSecretName: a}, csi: {credentialsSecretName: a, storageClasses: [{name: a, storage: ab, fstype: xfs, ssd: true, reclaimPolicy: Retain}]}},
		controlPlane: {replicas: 3, scheduler: ` + someSize + `, controllerManager: ` + someSize + `, konnectivity: {server: ` + someSize + `},
			kubelet: {preferredAddressTypes: [Hostname]}, apiServer: {resources: {cpu: 3, memory: 3Gi}, extraArgs: [--event-ttl=2h], admissionControllers: [AlwaysPullImages],
				extraVolumes: [{name: a, secret: {a: b}, configMap: {a: b}}], extraVolumeMounts: [{name: a, mountPath: /a}]}},
		addons: {certManager: ` + tuned + `, gpuOperator: ` + tuned + `, hami: ` + tuned + `, monitoringAgents: ` + tuned + `, ouroboros: ` + tuned + `, velero: ` + tuned + `,
			gatewayAPI: {enabled: true}, cilium: {valuesOverride: {a: b}}, coredns: {valuesOverride: {a: b}}, metricsServer: {valuesOverride: {a: b}},
			verticalPodAutoscaler: {valuesOverride: {a: b}}, ingressNginx: {enabled: true, valuesOverride: {a: b}, exposeMethod: Proxied, hosts: [a]}}`,
		`addons: {cilium: {enabled: false}, coredns: {enabled: false}, metricsServer: {enabled: false}}, proxmox: {network: {name: office}},
		oidc: {mode: CustomConfig, customConfig: {config: "` + someIssuer + `"}, users: [{email: a@example.com, role: view}]},
		controlPlane: {apiServer: ` + somePreset + `, scheduler: ` + somePreset + `, controllerManager: ` + somePreset + `, konnectivity: {server: ` + somePreset + `}}`,
		`oidc: {mode: CustomConfig, customConfig: {secretRef: {name: a}}}`,
		`proxmox: {network: {vpc: a, subnet: b}}`,
	},
	poolKind: {
		everyPoolField + `, maxReplicas: 7, maxNodeProvisionTime: 1m, storageClass: a, images: {kubectl: a}, sshKeys: [a], workerClassName: a,
		network: {name: a}, routeTable: a, logSerialConsole: true`,
		`resources: {cpu: 2, memory: 8Gi}, podCpuLimit: 2, podCpuRequest: 1, gpus: [{name: a10}], proxmox: {dnsServers: [192.0.2.53], network: {name: office}},
		talos: {timeServers: [b], imageFactoryURL: a, imageFactoryCA: a, installerRepository: a, ` + someBuild + `}`,
		`osImage: {builtin: {` + someBuild + `}}`, `osImage: {factory: {imageFactoryURL: a, ` + someBuild + `}}`,
		`proxmox: {templateTags: [a], network: {vlan: 42}}`, `proxmox: {network: {bridge: elsewhere}}`, `proxmox: {pool: other}`,
		`proxmox: {network: {vpc: a, subnet: b}}`, `proxmox: {additionalNetworks: [{name: net1, vpc: a, subnet: b}]}`,
	},
}

// venue is a control plane and a substrate.
type venue struct {
	platform
	substrate appsv1.Substrate
}

var (
	withKamaji = platform{hosting: &Hosting{Image: "registry.example.com/moorage:v1"}, kamaji: kamajiKind.WithVersion("v1alpha2"), kubeVirt: true}
	venues     = map[string]venue{"local": {platform{}, onProxmox}, "kamaji": {withKamaji, onProxmox}, "kubevirt": {withKamaji, onKubeVirt}}
)

// nothing is a namespace that holds nothing.
type nothing struct{ unseeing }

func (nothing) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

// everything returns all that is made of a cluster and a pool, and what was refused.
func (v venue) everything(ctx context.Context, cluster *appsv1.Kubernetes, pool *appsv1.KubernetesNodes, join joining) (made []client.Object, refused []string) {
	cluster.Spec.Substrate = v.substrate
	keep := func(obj client.Object, err error) bool {
		if err != nil {
			refused = append(refused, err.Error())
		} else if obj != nil {
			made = append(made, obj)
		}
		return err == nil
	}
	g := &grant{}
	keep(v.renderCluster(cluster), nil)
	var template client.Object
	var err error
	if v.substrate == onKubeVirt {
		keep(renderKubeVirtCluster(cluster), nil)
		template, err = renderKubeVirtTemplate(cluster, pool, "")
	} else {
		g.tenant.Spec, g.site.Spec.OIDC.IssuerURL = v1alpha1.ProxmoxTenantSpec{Networks: granted, Devices: []string{"a10"}}, "https://site.example.com"
		keep(renderProxmoxCluster(cluster), nil)
		keep(nil, g.checkPool(pool.Spec.Proxmox.Pool))
		keep(nil, g.checkGPUs(pool.Spec.GPUs))
		var attached attachment
		if attached, err = g.attach(ctx, nothing{}, cluster, pool); err == nil {
			template, err = renderTemplate(cluster, pool, attached)
		}
		if attached.addressPool != "" {
			keep(renderAddressPool(cluster, &v1alpha1.AddressPool{}), nil)
		}
	}
	if bootstrap, problem := renderBootstrap(cluster, pool, join); keep(template, err) && keep(bootstrap, problem) {
		keep(renderDeployment(pool, revision{template.GetName(), bootstrap.Name, bootstrap.Annotations[versionAnnotation]}, v.substrate))
	}
	keep(renderHealthCheck(pool), nil)
	text, err := authentication(ctx, nothing{}, cluster, g.site.Spec.OIDC)
	keep(nil, err)
	hosted, err := v.renderHosted(cluster, &g.site.Spec, controlPlane{}, text)
	if keep(nil, err) {
		made = append(made, hosted...)
	}
	if !v.local() {
		made = append(made, renderAutoscaler(&clusterState{cluster: cluster, pools: []appsv1.KubernetesNodes{*pool}, machines: &fleet{}}, "")...)
	}
	for _, entry := range catalog {
		if enabled, _ := entry.choice(&cluster.Spec.Addons); enabled {
			keep(entry.render(cluster, join.controlPlane, g.site.Spec.Addons))
		}
	}
	return made, refused
}

// fieldsOf lists the paths under a schema. A list's items are under the list's own.
func fieldsOf(schema *apiextensionsv1.JSONSchemaProps, path ...string) (fields [][]string) {
	if schema.Items != nil && !slices.Contains(path, "additionalNetworks") {
		schema = schema.Items.Schema
	}
	if len(schema.Properties) == 0 {
		return [][]string{path}
	}
	for name, property := range schema.Properties {
		fields = append(fields, fieldsOf(&property, append(slices.Clone(path), name)...)...)
	}
	return fields
}

// drop removes a field, and reports whether it was there.
func drop(content any, path []string) bool {
	if list, ok := content.([]any); ok {
		content = list[0]
	}
	object, _ := content.(map[string]any)
	child, found := object[path[0]]
	if found && len(path) > 1 {
		return drop(child, path[1:])
	}
	if delete(object, path[0]); path[0] == "vpc" || path[0] == "subnet" { // which go together
		delete(object, "vpc")
		delete(object, "subnet")
	}
	return found
}

func TestEveryFieldIsHonouredOrNamed(t *testing.T) {
	join := newJoining(t, clusterOf(t, ``), "v1.34.3")
	for name, v := range venues {
		// effect returns all that comes of an object, and its warnings.
		effect := func(obj *unstructured.Unstructured) (made, named string) {
			cluster, pool := clusterOf(t, ``), poolOf(t, ``)
			gaps := clusterGaps
			if obj.GetKind() == clusterKind {
				cluster = typed[appsv1.Kubernetes](t, obj)
			} else {
				pool, gaps = typed[appsv1.KubernetesNodes](t, obj), poolGaps
			}
			if cluster.Spec.Version == "" {
				cluster.Spec.Version = "v1.34"
			}
			objects, refused := v.everything(t.Context(), cluster, pool, join)
			text, err := json.Marshal([]any{objects, refused, usersWith(cluster, "view")})
			require.NoError(t, err)
			return string(text), strings.Join(unhonoured(obj, v.gaps(gaps, v.substrate)), "; ")
		}
		for kind, texts := range specs {
			spec := schemaOf(kind).Properties["spec"]
			untried := map[string][]string{}
			for _, field := range fieldsOf(&spec, "spec") {
				untried[strings.Join(field, ".")] = field
			}
			delete(untried, "spec.substrate") // the venue
			fields := slices.Collect(maps.Values(untried))
			for _, text := range slices.Concat(texts, volumesSwitch(kind, v)) {
				with := object(t, kind, "acme", text)
				made, named := effect(with)
				for _, field := range fields {
					without := with.DeepCopy()
					if !drop(without.Object, field) {
						continue
					}
					delete(untried, strings.Join(field, "."))
					if !mentions(named, field) {
						other, _ := effect(without)
						assert.True(t, made != other, "%s: %s %s changes nothing, and no warning names it", name, kind, strings.Join(field, "."))
					}
				}
			}
			assert.Empty(t, untried, "%s: give these a value in specs", kind)
		}
	}
}

// volumesSwitch sets csi.enabled to what the substrate does not do anyway.
func volumesSwitch(kind string, v venue) []string {
	if kind != clusterKind {
		return nil
	}
	return []string{fmt.Sprintf(`proxmox: {csi: {enabled: %t}}`, v.substrate == onKubeVirt)}
}

// mentions reports whether warnings name a field, or the list that it is in.
func mentions(warnings string, field []string) bool {
	words := strings.FieldsFunc(warnings, func(r rune) bool { return r == ',' || r == ' ' })
	return slices.Contains(words, strings.Join(field, ".")) || slices.Contains(words, strings.Join(field[:len(field)-1], "."))
}
