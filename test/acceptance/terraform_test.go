package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/talosguest"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

// The guard that every API field has an attribute is a test of internal/terraform.
func TestTerraform(t *testing.T) {
	sh := rig.NewShell(t)
	site := sh.StartSite(sim.Options{})
	sh.Start("moorage up")
	installProvider(t, sh)
	sh.Run("moorage setup --yes --tenant first --addresses 192.0.2.100-192.0.2.199 --control-plane-address " + testkit.Loopback(t).String())

	t.Run("lifecycle", func(t *testing.T) { t.Parallel(); terraformLifecycle(t, sh, site) })
	// Not in parallel, since the lifecycle compares the whole site.
	t.Run("an instance", func(t *testing.T) { instanceAsATenant(t, sh, site) })
	for name, scenario := range map[string]func(*testing.T, *rig.Shell){
		"an empty proxmox differs from none": emptyProxmox,
		"no default is sent":                 noDefaults,
		"an update keeps others' fields":     othersFields,
		"conflicts fail at plan time":        planTimeRules,
		"a timeout says what is in the way":  waitTimeout,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); scenario(t, sh) })
	}
}

// operatorConfig makes a second site on the tokens that setup stored.
const operatorConfig = `
data "moorage_site" "first" { name = "proxmox" }
data "moorage_tenant" "first" { name = "first" }

resource "moorage_site" "lab" {
  name                   = "lab"
  endpoints              = data.moorage_site.first.endpoints
  tls                    = data.moorage_site.first.tls
  operator_token_secret  = data.moorage_site.first.operator_token_secret
  inventory_token_secret = data.moorage_site.first.inventory_token_secret
  control_plane_address  = data.moorage_site.first.control_plane_address
  addons                 = { skip = true }
  templates              = { vmids = { first = 9800, last = 9899 } }
  wait_for_ready         = true
}
resource "moorage_image" "talos" {
  name           = "lab-talos"
  site           = moorage_site.lab.name
  url            = %q
  storage        = "shared"
  wait_for_ready = true
}
resource "moorage_image" "debian" {
  name    = "lab-debian"
  site    = moorage_site.lab.name
  url     = %q
  storage = "shared"
}
resource "moorage_network_zone" "private" {
  name           = "private"
  site           = moorage_site.lab.name
  bridge         = "vmbr1"
  vlan_ranges    = ["200-209"]
  egress         = { image = moorage_image.debian.name }
  wait_for_ready = true
}
resource "moorage_tenant" "acme" {
  name     = "acme"
  site     = moorage_site.lab.name
  vmids    = { first = data.moorage_tenant.first.vmids.last + 1, last = data.moorage_tenant.first.vmids.last + 100 }
  storages = ["shared"]
  images   = [moorage_image.talos.name]
  networks = [{ name = "lan", bridge = "vmbr1", vlan = 100, addresses = ["198.51.100.10-198.51.100.50"], prefix = 24, gateway = "198.51.100.1", dns_servers = ["198.51.100.1"] }]
  wait_for_ready = true
}
resource "moorage_address_pool" "spare" {
  namespace      = moorage_tenant.acme.name
  name           = "spare"
  addresses      = ["203.0.113.0/28"]
  prefix         = 24
  wait_for_ready = true
}
`

func terraformLifecycle(t *testing.T, sh *rig.Shell, site *rig.Site) {
	imageURL := talos.ImageURL(site.Factory, talos.DefaultSchematic, talos.DefaultVersion)
	before := site.Snapshot()
	operator := newModule(t, sh, fmt.Sprintf(operatorConfig, imageURL, site.Factory+talosguest.DebianImagePath))
	operator.apply()
	assert.JSONEq(t, `"moorage-acme"`, operator.attribute("moorage_tenant", "pool"))

	example := read(t, "examples/terraform/main.tf")
	m := newModule(t, sh, example)
	m.Write("terraform.tfvars", "tenant = \"acme\"\nworkers = 1\n")
	output := m.apply()
	assert.Contains(t, output, "kubeconfig = <sensitive>")
	assert.NotContains(t, output, "client-key-data")
	readyNodes := func() int {
		return strings.Count(m.Run("tofu output -raw kubeconfig > shop; kubectl --kubeconfig shop get nodes --no-headers"), " Ready ")
	}
	assert.Equal(t, 1, readyNodes())
	workers := site.Running("kubernetes-shop")
	require.Len(t, workers, 1)
	assert.Contains(t, workers[0].Config["net0"], "bridge=vmbr1,tag=200")

	t.Log("no change, although Moorage has written into each spec")
	m.plansNothing()
	operator.plansNothing()

	t.Log("the doctor has nothing to say of all this")
	assert.Empty(t, m.Run("moorage doctor"))

	t.Log("an update")
	m.Write("terraform.tfvars", "tenant = \"acme\"\nworkers = 2\n")
	assert.Contains(t, m.apply(), "0 added, 1 changed, 0 destroyed")
	assert.Equal(t, 2, readyNodes())

	t.Log("an import into an empty state")
	m.Run("rm terraform.tfstate")
	m.configure(strings.ReplaceAll(example, "wait_for_ready = true", "") + `
import {
  to = moorage_vpc.shop
  id = "acme/shop"
}
import {
  to = moorage_kubernetes.shop
  id = "acme/shop"
}
import {
  to = moorage_kubernetes_nodes.md0
  id = "acme/shop-md0"
}
ephemeral "moorage_kubernetes" "shop" {
  namespace = "acme"
  name      = "shop"
  lifecycle {
    postcondition {
      condition     = strcontains(self.kubeconfig, "client-key-data")
      error_message = "This is no kubeconfig."
    }
  }
}`)
	assert.Contains(t, m.apply(), "3 imported, 0 added, 0 changed, 0 destroyed")

	t.Log("destruction")
	m.configure(example)
	m.Run("tofu destroy -auto-approve")
	assert.Empty(t, site.Running(""))
	operator.Run("tofu destroy -auto-approve")
	assert.Equal(t, before, site.Snapshot())
}

func vpcConfig(name, subnets string) string {
	return fmt.Sprintf("resource \"moorage_vpc\" \"this\" {\n  namespace = \"default\"\n  name = %q\n  subnets = [%s]\n}\n", name, subnets)
}

func poolConfig(name, more string) string {
	return fmt.Sprintf("resource \"moorage_kubernetes_nodes\" \"this\" {\n  namespace = \"default\"\n  name = \"absent-%s\"\n  cluster = \"absent\"\n%s\n}\n", name, more)
}

func emptyProxmox(t *testing.T, sh *rig.Shell) {
	const vlan, overlay = `{ name = "a", cidr = "10.1.0.0/24", proxmox = {} }`, `{ name = "b", cidr = "10.2.0.0/24" }`
	const inState = `[{"name": "a", "cidr": "10.1.0.0/24", "allow_subnets": null, "proxmox": {"zone": null, "vm_range": null}},
		{"name": "b", "cidr": "10.2.0.0/24", "allow_subnets": null, "proxmox": null}]`
	m := newModule(t, sh, vpcConfig("empty", vlan+","+overlay))
	sent := m.tap()
	m.apply()
	assert.JSONEq(t, `{"subnets": [{"name": "a", "cidr": "10.1.0.0/24", "proxmox": {}}, {"name": "b", "cidr": "10.2.0.0/24"}]}`, sent())
	assert.JSONEq(t, inState, m.attribute("moorage_vpc", "subnets"))

	m.Run("rm terraform.tfstate; tofu import moorage_vpc.this default/empty")
	assert.JSONEq(t, inState, m.attribute("moorage_vpc", "subnets"))

	m.configure(vpcConfig("empty", vlan+","+strings.Replace(overlay, " }", ", proxmox = {} }", 1)))
	assert.Regexp(t, `\+ proxmox += \{\}`, m.apply())
	assert.Equal(t, 2, strings.Count(sent(), `"proxmox":{}`))

	m.configure(vpcConfig("empty", vlan+","+overlay))
	assert.Contains(t, m.fails("tofu plan"), "subnets[1].proxmox: cannot be dropped")
}

func noDefaults(t *testing.T, sh *rig.Shell) {
	m := newModule(t, sh, poolConfig("defaults", `proxmox = { network = { name = "lan" } }`))
	sent := m.tap()
	m.apply()
	assert.JSONEq(t, `{"cluster": "absent", "proxmox": {"network": {"name": "lan"}}}`, sent())

	m.Run("rm terraform.tfstate; tofu import moorage_kubernetes_nodes.this default/absent-defaults")
	m.plansNothing()
	assert.Regexp(t, `"mtu": *null`, m.attribute("moorage_kubernetes_nodes", "proxmox"))
	assert.JSONEq(t, "null", m.attribute("moorage_kubernetes_nodes", "instance_type"))
	assert.Equal(t, "u1.medium", m.Run(management+"get kubernetesnodes absent-defaults -o jsonpath={.spec.instanceType}"), "the server has a default")
}

func othersFields(t *testing.T, sh *rig.Shell) {
	taints := func(value string) string {
		return fmt.Sprintf(`taints = [{ key = "a", effect = "NoSchedule", value = %q }]`, value) + "\n"
	}
	m := newModule(t, sh, poolConfig("others", taints("old")+"min_replicas = 1\nroles = [\"web\"]\nlabels = { ours = \"a\" }"))
	m.apply()

	const spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"
	m.Run(management + `patch crd kubernetesnodeses.apps.cozystack.io --type json -p '[{"op": "add", "path": "` + spec + `/newer", "value": {"type": "string"}},
		{"op": "add", "path": "` + spec + `/taints/items/properties/newer", "value": {"type": "string"}}]'`)
	m.Await(management+`patch kubernetesnodes absent-others --type json -o jsonpath={.spec.newer} -p '[{"op": "add", "path": "/spec/newer", "value": "kept"},
		{"op": "add", "path": "/spec/taints/0/newer", "value": "kept"}, {"op": "add", "path": "/spec/labels/theirs", "value": "b"},
		{"op": "add", "path": "/spec/maxUnavailable", "value": 2}]'`, "kept")
	m.plansNothing()

	t.Log("a field that the configuration does own has drifted, and is put right with the update")
	m.Run(management + `patch kubernetesnodes absent-others --type merge -p '{"spec": {"minReplicas": 7}}'`)
	m.configure(poolConfig("others", taints("new")+"min_replicas = 1"))
	assert.Regexp(t, `min_replicas += 7 -> 1`, m.apply())
	assert.Equal(t, `kept 2 1 {"theirs":"b"} [{"effect":"NoSchedule","key":"a","newer":"kept","value":"new"}] roles:`,
		m.Run(management+"get kubernetesnodes absent-others -o jsonpath='{.spec.newer} {.spec.maxUnavailable} {.spec.minReplicas} {.spec.labels} {.spec.taints} roles:{.spec.roles}'"))
}

func planTimeRules(t *testing.T, sh *rig.Shell) {
	m := newModule(t, sh, vpcConfig("refused", `{ name = "a", cidr = terraform_data.later.output, allow_subnets = ["10.2.0.0/24"], proxmox = {} }`)+
		poolConfig("refused", `proxmox = { network = { vpc = "a", subnet = "b", bridge = "vmbr0" } }`)+`
resource "terraform_data" "later" { input = "10.1.0.0/24" }
resource "moorage_kubernetes" "this" {
  namespace = "default"
  name      = "refused"
  proxmox   = { network = { name = "lan" }, ipv4_config = { addresses = ["10.0.0.0/28"] } }
}`)
	refusal := m.fails("tofu plan")
	assert.Contains(t, refusal, "subnets[0].allow_subnets: works only on overlay subnets")
	assert.Contains(t, refusal, "proxmox.network.bridge: must not be set beside name or vpc and subnet")
	assert.Contains(t, refusal, "proxmox.ipv4_config.addresses: must not be set beside proxmox.network")
}

func waitTimeout(t *testing.T, sh *rig.Shell) {
	m := newModule(t, sh, poolConfig("waits", ""))
	m.apply()
	m.Await(management+"get kubernetesnodes absent-waits -o jsonpath='{.status.conditions[*].type}'", "Ready")
	m.configure(poolConfig("waits", "wait_for_ready = true\nwait_timeout = \"1ms\""))
	assert.Regexp(t, "Cannot wait for KubernetesNodes default/absent-waits.*timed out after 1ms: [^:]*absent", m.fails("tofu apply -auto-approve"))

	m.Run("rm terraform.tfstate")
	assert.Contains(t, m.fails("tofu apply -auto-approve"), `it exists already; import it with the id "default/absent-waits"`)
}
