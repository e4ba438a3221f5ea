package apps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
)

const policyFormat = `# Generated from the tables in internal/apps/unhonoured.go by: go test ./internal/apps -run Policies -update
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: %[1]s.moorage.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps.cozystack.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [%[1]s]
  matchConditions:
    - name: not-a-controller
      expression: oldObject == null || object.metadata.?finalizers.orValue([]) == oldObject.metadata.?finalizers.orValue([])
  variables:
    - name: spec
      expression: dyn(object.spec)
    - name: blank
      expression: '[dyn(%[2]s)]'
%[3]s  validations:
%[4]s---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: %[1]s.moorage.dev
spec:
  policyName: %[1]s.moorage.dev
  validationActions: [Warn]
`

// policy writes unhonoured's logic in CEL: a variable that lists the fields of each gap, and a warning for each list.
func policy(resource string, gaps []gap) string {
	value := func(path string) string {
		return "variables.spec.?" + strings.ReplaceAll(path, ".", ".?") + `.orValue("")`
	}
	isBlank := func(path string) string { return "(" + value(path) + " in variables.blank)" }
	var variables, validations strings.Builder
	if slices.ContainsFunc(gaps, func(g gap) bool { return g.substrate != "" }) {
		fmt.Fprintf(&variables, "    - name: onKubeVirt\n      expression: %s == \"kubevirt\" || dyn(object).?status.?substrate.orValue(\"\") == \"kubevirt\"\n", value("substrate"))
	}
	for i, g := range gaps {
		var terms []string
		for _, field := range g.fields {
			quiet := isBlank(field)
			if g.harmless != "" {
				quiet += " || " + value(field) + " == " + g.harmless
			}
			if g.sameAs != "" {
				quiet += " || " + value(field) + " == " + value(g.sameAs)
			}
			terms = append(terms, fmt.Sprintf("(%s ? [] : [%q])", quiet, "spec."+field))
		}
		fmt.Fprintf(&variables, "    - name: gap%d\n      expression: >-\n        %s\n", i, strings.Join(terms, " +\n        "))
		fine := fmt.Sprintf("variables.gap%d.size() == 0", i)
		if g.among != nil {
			fine += fmt.Sprintf(` || !(%s in ["%s"])`, value(g.with), strings.Join(g.among, `", "`))
		} else if g.with != "" {
			fine += " || " + isBlank(g.with)
		}
		if g.substrate != "" {
			fine += fmt.Sprintf(` || variables.onKubeVirt != %t`, g.substrate == onKubeVirt)
		}
		if g.without != "" {
			fine += " || !" + isBlank(g.without)
		}
		fmt.Fprintf(&validations, "    - expression: %s\n      messageExpression: >-\n        variables.gap%d.join(\", \") + %q\n", fine, i, g.verdict())
	}
	return fmt.Sprintf(policyFormat, resource, strings.Join(blanks, "), dyn("), &variables, &validations)
}

func TestPoliciesFollowTheTables(t *testing.T) {
	only := func(local bool, gaps []gap) []gap {
		return slices.DeleteFunc(slices.Clone(gaps), func(g gap) bool { return g.local != local })
	}
	golden(t, "../manifests/policies/apps-clusters.yaml", policy("kuberneteses", only(false, clusterGaps)))
	golden(t, "../manifests/policies/apps-pools.yaml", policy("kubernetesnodeses", only(false, poolGaps)))
	local := policy("kuberneteses", only(true, clusterGaps)) + "---\n" + policy("kubernetesnodeses", only(true, poolGaps))
	golden(t, "../manifests/policies/apps-local.yaml", strings.NewReplacer(
		"  name: kubernetes", "  labels: {moorage.dev/only-for: up}\n  name: local.kubernetes", "policyName: ", "policyName: local.").Replace(local))
}

type warnings []string

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	_, sentence, _ := strings.Cut(text, "': ")
	*w = append(*w, sentence)
}

const (
	sized = `{resources: {cpu: 1, memory: 1Gi}, resourcesPreset: t1.micro}`
	tuned = `{enabled: true, valuesOverride: {a: b}}`

	everyClusterGap = `nodeGroups: {a: {}}, nodeHealthCheck: {a: b}, maxNodeProvisionTime: 1m,
		images: {waitForKubeconfig: a, kubectl: a, talosCsrSigner: a}, talos: {imageFactoryURL: a, installerRepository: a},
		oidc: {mode: System, users: [{email: a@example.com, role: view}], customConfig: {config: a, secretRef: {name: a}}},
		proxmox: {insecure: true, ipv4Config: {gateway: 192.0.2.1, prefix: 25}},
		controlPlane: {replicas: 0, scheduler: ` + sized + `, controllerManager: ` + sized + `, konnectivity: {server: ` + sized + `},
			apiServer: {resources: {cpu: 1, memory: 1Gi}, resourcesPreset: large, extraVolumes: [{name: a, secret: {}}], extraVolumeMounts: [{name: a}]}},
		addons: {certManager: ` + tuned + `, gpuOperator: ` + tuned + `, hami: ` + tuned + `, monitoringAgents: ` + tuned + `,
			ouroboros: ` + tuned + `, velero: ` + tuned + `, gatewayAPI: {enabled: true},
			cilium: {valuesOverride: {a: b}}, coredns: {valuesOverride: {a: b}}, verticalPodAutoscaler: {valuesOverride: {a: b}},
			ingressNginx: {enabled: true, valuesOverride: {a: b}, exposeMethod: Proxied, hosts: [a]}}`
)

func TestWarningsAgreeWithTheCondition(t *testing.T) {
	env := planetest.Shared(t)
	var heard warnings
	config := rest.CopyConfig(env.Config)
	config.WarningHandlerWithContext = &heard
	c, err := client.New(config, client.Options{Scheme: env.Client.Scheme()})
	require.NoError(t, err)
	namespace := env.Namespace(t)
	submit := func(obj *unstructured.Unstructured, options ...client.CreateOption) {
		heard = nil
		require.NoError(t, c.Create(t.Context(), obj, append(options, strict)...))
	}
	for kind, spec := range map[string]string{clusterKind: `images: {kubectl: a}, controlPlane: {replicas: 2}`, poolKind: `images: {kubectl: a}, maxReplicas: 2`} {
		testkit.Eventually(t, func() error {
			if submit(object(t, kind, namespace, spec), client.DryRunAll); len(heard) < 2 {
				return errors.New("the policy is not in force")
			}
			return nil
		})
	}
	named := func(kind, spec string) string {
		obj := object(t, kind, namespace, spec)
		submit(obj, client.DryRunAll)
		var sentences []string
		if kind == clusterKind {
			cluster := typed[appsv1.Kubernetes](t, obj)
			sentences = unhonoured(cluster, platform{}.gaps(clusterGaps, cluster.Spec.Substrate))
		} else {
			pool := typed[appsv1.KubernetesNodes](t, obj)
			sentences = unhonoured(pool, platform{}.gaps(poolGaps, pool.Spec.Substrate))
		}
		assert.ElementsMatch(t, sentences, heard, spec)
		return strings.Join(heard, "; ")
	}
	assertNamesAll := func(text string, gaps []gap) {
		for _, g := range gaps {
			for _, field := range g.fields {
				assert.Regexp(t, `spec\.`+field+`[, ]`, text)
			}
		}
	}

	assertNamesAll(named(clusterKind, everyClusterGap)+named(clusterKind, `oidc: {users: [{email: a@example.com, role: view}]}`)+
		named(clusterKind, `substrate: kubevirt, oidc: {mode: System}, proxmox: {allowedNodes: [a], dnsServers: [192.0.2.1], network: {name: a},
			csi: {enabled: true, credentialsSecretName: a, storageClasses: [{name: a, storage: ab}]}, ccm: {credentialsSecretName: a}}`)+
		named(clusterKind, `substrate: kubevirt, proxmox: {network: {vpc: a, subnet: b}}`)+
		named(clusterKind, `substrate: kubevirt, proxmox: {ipv4Config: {addresses: [192.0.2.9]}}`), clusterGaps)
	assert.Contains(t, named(clusterKind, `version: v1.33, oidc: {mode: CustomConfig, customConfig: {config: a}}`), "OIDC needs version v1.34")
	assertNamesAll(named(poolKind, `maxReplicas: 1, maxNodeProvisionTime: 1m, storageClass: a, images: {kubectl: a}, sshKeys: [a], workerClassName: a,
		network: {name: a}, routeTable: a, osImage: {factory: {imageFactoryURL: a}}, talos: {imageFactoryURL: a, imageFactoryCA: a, installerRepository: a}`)+
		named(poolKind, `podCpuLimit: 1, podCpuRequest: 1, logSerialConsole: true`)+
		named(poolKind, `substrate: kubevirt, proxmox: {templateTags: [a], full: true, storage: ab, pool: a, dnsServers: [192.0.2.1],
			additionalNetworks: [{name: net1, vpc: a, subnet: b}], network: {bridge: a, vlan: 1, mtu: 1400}}`)+
		named(poolKind, `substrate: kubevirt, proxmox: {network: {vpc: a, subnet: b}}`)+named(poolKind, `substrate: kubevirt, proxmox: {network: {name: a}}`)+
		named(poolKind, `proxmox: {templateTags: [a]}, talos: {version: v1.13.6, schematicID: `+strings.Repeat("a", 64)+`}`), poolGaps)

	assert.Empty(t, named(clusterKind, ``))
	assert.Empty(t, named(clusterKind, `host: "", oidc: {mode: None, users: []}, controlPlane: {replicas: 1}, nodeGroups: {},
		addons: {cilium: {valuesOverride: {}}, ingressNginx: {enabled: false, exposeMethod: Proxied}},
		proxmox: {csi: {enabled: false}, ipv4Config: {addresses: [192.0.2.9], gateway: 192.0.2.1}}`))
	assert.Empty(t, named(poolKind, `minReplicas: 3, maxReplicas: 3, talos: {version: v1.13.6}`))

	t.Log("A controller that adds its finalizer is not warned.")
	obj := object(t, clusterKind, namespace, `proxmox: {insecure: true}`)
	submit(obj)
	assert.Equal(t, warnings{"spec.proxmox.insecure not honoured: the operator decides whom to trust as Proxmox"}, heard)
	heard = nil
	obj.SetFinalizers([]string{v1alpha1.Finalizer})
	require.NoError(t, c.Update(t.Context(), obj))
	assert.Empty(t, heard)
	require.NoError(t, c.Update(t.Context(), obj))
	assert.Len(t, heard, 1)
}
