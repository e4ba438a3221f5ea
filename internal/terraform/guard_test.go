package terraform

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/manifests"
	"moorage.dev/moorage/internal/scheme"
)

// served is the schema as Terraform gets it.
func served(t *testing.T) *tfprotov6.GetProviderSchemaResponse {
	t.Helper()
	response, err := providerserver.NewProtocol6(moorage{})().GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	require.NoError(t, err)
	require.Empty(t, response.Diagnostics)
	return response
}

func jsonFields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" {
			maps.Copy(fields, jsonFields(field.Type))
		} else if name != "-" {
			fields[name] = field.Type
		}
	}
	return fields
}

// uncovered lists the fields of a Go type that have no attribute. It shares no code with what derives the attributes.
func uncovered(api reflect.Type, attribute tftypes.Type, at string) []string {
	if api.Kind() == reflect.Pointer {
		return uncovered(api.Elem(), attribute, at)
	}
	switch attribute := attribute.(type) {
	case tftypes.List:
		return uncovered(api.Elem(), attribute.ElementType, at)
	case tftypes.Map:
		return uncovered(api.Elem(), attribute.ElementType, at)
	case tftypes.Object:
		byLetters := map[string]tftypes.Type{}
		for name, t := range attribute.AttributeTypes {
			byLetters[strings.ReplaceAll(name, "_", "")] = t
		}
		var missing []string
		for name, t := range jsonFields(api) {
			letters := strings.ToLower(name)
			if at == "spec" && slices.Contains(takenNames, letters) {
				letters = "spec" + letters
			}
			if child, ok := byLetters[letters]; ok {
				missing = append(missing, uncovered(t, child, at+"."+name)...)
			} else {
				missing = append(missing, at+"."+name)
			}
		}
		return missing
	}
	// A struct may be a string only if it is one in JSON too, or is taken as JSON on purpose.
	_, writesItself := reflect.New(api).Interface().(json.Marshaler)
	if api.Kind() == reflect.Struct && !writesItself && api != reflect.TypeFor[appsv1.Volume]() && api != reflect.TypeFor[appsv1.VolumeMount]() {
		return []string{at}
	}
	return nil
}

func TestEveryAPIFieldHasAnAttribute(t *testing.T) {
	schemas, types := served(t), scheme.New().AllKnownTypes()
	for _, k := range kinds() {
		fields := jsonFields(types[k.resource.GroupVersion().WithKind(k.name)])
		for _, schema := range []*tfprotov6.Schema{schemas.ResourceSchemas[k.typeName()], schemas.DataSourceSchemas[k.typeName()]} {
			all := schema.ValueType().(tftypes.Object)
			assert.Empty(t, uncovered(fields["spec"], all, "spec"), "%s: run `make generate`", k.name)
			status, _ := all.AttributeTypes["status"].(tftypes.Object)
			assert.Equal(t, []string{"status.conditions"}, uncovered(fields["status"], status, "status"), k.name)
		}
		// appVersion is the version of Cozystack's chart, which means nothing here.
		assert.Subset(t, []string{"apiVersion", "kind", "metadata", "spec", "status", "appVersion"}, slices.Collect(maps.Keys(fields)), k.name)
	}
}

func TestTheGuardSeesAFieldWithoutAnAttribute(t *testing.T) {
	type subnet struct {
		appsv1.Subnet `json:",inline"`
		Colour        string `json:"colour"`
	}
	type spec struct {
		Subnets []subnet `json:"subnets"`
		Peering *bool    `json:"peering"`
	}
	missing := uncovered(reflect.TypeFor[spec](), served(t).ResourceSchemas["moorage_vpc"].ValueType(), "spec")
	assert.ElementsMatch(t, []string{"spec.subnets.colour", "spec.peering"}, missing)
}

func TestEveryKindIsAResourceOrIsLeftOutOnPurpose(t *testing.T) {
	known := []string{
		// Cluster API's tools write these.
		"ProxmoxCluster", "ProxmoxClusterTemplate", "ProxmoxMachine", "ProxmoxMachineTemplate",
		// Moorage writes these.
		"ClusterAddon", "LocalControlPlane", "ProxmoxNetwork", "ProxmoxSnapshot", "ProxmoxVolume",
	}
	for _, k := range kinds() {
		known = append(known, k.name)
	}
	for _, crd := range manifests.CRDs() {
		assert.Contains(t, known, crd.Spec.Names.Kind, "add it to kinds, or to this list")
	}
}

func TestWhatMoorageAllocatesIsNeverAConfigurationsToRemove(t *testing.T) {
	for _, k := range kinds() {
		for _, name := range slices.Concat(k.filled, k.allocated) {
			assert.NotNil(t, k.spec.child(name), "%s has no spec.%s", k.name, name)
		}
		for _, f := range k.spec.fields {
			if strings.Contains(f.description, "Moorage allocates") {
				assert.True(t, f.filled || f.allocated, "list spec.%s of %s in kinds", f.name, k.name)
			}
		}
	}
}

func TestAttributesAreNamedAsCozystacks(t *testing.T) {
	schemas := served(t)
	for resource, names := range map[string]string{
		"moorage_kubernetes": `name namespace wait_for_ready wait_timeout id uid ready chart_version kubeconfig version host storage_class
			talos.version talos.schematic_id talos.image_factory_url talos.installer_repository oidc.mode oidc.users oidc.custom_config images
			control_plane.api_server.extra_args control_plane.api_server.extra_volumes control_plane.api_server.extra_volume_mounts
			node_health_check node_groups`,
		"moorage_kubernetes_nodes": `cluster version min_replicas max_replicas instance_type disk_size storage_class resources.cpu resources.memory
			roles gpus kubelet max_unhealthy node_startup_timeout talos images labels taints worker_class_name ssh_keys`,
		"moorage_vpc": "subnets.name subnets.cidr peers.vpc_name peers.tenant_namespace routes.cidr routes.next_hop_ip",
	} {
		var have []string
		walk(schemas.ResourceSchemas[resource].Block.Attributes, "", func(name string, _ *tfprotov6.SchemaAttribute) { have = append(have, name) })
		assert.Subset(t, have, strings.Fields(names), resource)
	}
}

func TestAttributeName(t *testing.T) {
	for name, want := range map[string]string{
		"mtu": "mtu", "nextHopIP": "next_hop_ip", "ipv4Config": "ipv4_config", "reservedVLANs": "reserved_vlans", "talosCSRSigner": "talos_csr_signer",
		"gatewayIPv6": "gateway_ipv6", "memoryMiB": "memory_mib", "allowedIPsOnly": "allowed_ips_only", "schematicID": "schematic_id",
	} {
		assert.Equal(t, want, attributeName(name))
	}
}
