package acceptance

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim/talosguest"
)

const inShop = "kubectl --kubeconfig shop.kubeconfig "

// The other pages run between these, by name. The site's settings come first, since some would replace its workers.
var (
	firstPages = []string{"sites", "addons", "clusters", "maintenance"}
	lastPages  = []string{"doctor", "commands", "uninstall"}
)

// notRun says why an example is only checked, by test/manual, and names any test that covers it.
var notRun = map[place]string{
	{"", "export "}:  "the test has set these variables, to its own servers",
	{"", "go test "}: "it runs tests",
	{"", "pveum "}:   "it runs on a Proxmox host; test/provider gives those of sites.md to the simulator",

	{"ansible", ""}:         "it needs hosts; TestAnsibleRole has stand-ins",
	{"bootstrap", ""}:       "it gives the site to another plane; test/platform does that, and internal/bootstrap reads these files",
	{"conformance", ""}:     "TestConformanceRotationAndUninstall runs it, on a site of its own",
	{"e2e", ""}:             "it needs root; test/e2e",
	{"getting-started", ""}: "TestDemo runs it, on the demo",
	{"host-workers", ""}:    "it changes the machine that it runs on; test/e2e",
	{"kubernetes", ""}:      "it needs a registry and a cluster that runs pods; test/e2e installs the chart",
	{"performance", ""}:     "it takes minutes; a test runs small benchmarks",
	{"service", ""}:         "it installs a service on this machine",
	{"terraform", ""}:       "it installs into the home directory; TestTerraform applies the example",

	{"backup", "| ssh "}:                         "it needs another machine",
	{"backup", "moorage up "}:                    "the plane is running; TestRestore starts one with these flags",
	{"backup", "## Restoring"}:                   "it supersedes the plane; TestRestore",
	{"cluster-api", "clusterctl generate"}:       "it needs an image with kubeadm; test/clusterapi",
	{"cluster-api", "## Moving"}:                 "it needs a second plane; test/clusterapi",
	{"control-planes", "talosctl --talosconfig"}: "it dials a real worker",
	{"monitoring", "helm upgrade"}:               "it needs the chart installed",
	{"monitoring", "moorage up "}:                "the plane is running; test/platform scrapes a manager",
	{"moving-in", "## Adopting a cluster"}:       "it needs another provider's cluster; test/arrivals",
	{"moving-in", "## Adopting volumes"}:         "it needs proxmox-csi's volumes; test/arrivals",
	{"simulator", "## In Moorage's tests"}:       "it is a sketch of a test",
	{"simulator", "## Topology"}:                 "it is no manifest, but the file of the command above it",
	{"sites", "## Without an operator's token"}:  "it needs a site that setup has never seen; test/provider",
	{"upgrades", "# Upgrades"}:                   "it needs a second release of Kubernetes; test/upgrades",
	{"volume-backups", "vzdump "}:                "it runs on a Proxmox host; test/ledger",
	{"volume-backups", "## Restoring"}:           "it needs a backup restored on a Proxmox host; test/ledger",
}

// servers are the test's own, all on loopback.
type servers struct {
	proxmox, proxmoxCA, factory, charts, controlPlane, recipient string
}

func (s servers) standIns() *strings.Replacer {
	return strings.NewReplacer(
		"pve1.example.net", s.proxmox,
		"pve2.example.net:8006", s.proxmox,
		"PROXMOX_SECRET=... ", "",
		"'root@pam!setup'", `"$PROXMOX_TOKEN"`,
		"pve-root-ca.pem", "ca.pem",
		// The site's manifest replaces what setup wrote.
		"controlPlaneAddress: 192.0.2.5", fmt.Sprintf("controlPlaneAddress: %s\n  tls: {ca: %q}\n  addons: {skip: true}", s.controlPlane, s.proxmoxCA),
		"https://cloud.debian.org/images/cloud/trixie/latest/debian-13-genericcloud-amd64.qcow2", s.factory+talosguest.DebianImagePath,
		"https://factory.talos.dev", s.factory,
		"https://charts.example.net", s.charts,
		"https://registry.example.net", s.charts,
		"oci://registry.example.net", strings.Replace(s.charts, "http:", "oci:", 1),
		"https://id.example.com", strings.Replace(s.charts, "http:", "https:", 1),
		"/srv/backups/", "backups/",
		"age1...", s.recipient,
		"moorage uninstall", "moorage uninstall --yes",
	)
}

// fragmentsOf is keyed by a fragment's first line.
var fragmentsOf = map[string]string{
	"kind: ProxmoxSite":   "proxmoxsite/proxmox",
	"kind: ProxmoxTenant": "proxmoxtenant/acme",
	"kind: Kubernetes":    "kubernetes/shop",
}

// exampleCase has what an example assumes, and what must follow from it.
type exampleCase struct {
	place
	before, after func(reader)
	// servesWith is what a command prints once it runs until it is interrupted.
	servesWith string
}

func runs(script string) func(reader) { return func(r reader) { r.Run(script) } }

func shows(script, text string) func(reader) { return func(r reader) { r.Await(script, text) } }

// binds does the scheduler's part for a claim, as if a pod used it.
func binds(claim string) func(reader) {
	return func(r reader) {
		r.Run(inShop + "annotate pvc " + claim + " volume.kubernetes.io/selected-node=$(" + inShop + "get nodes -o jsonpath={.items[0].metadata.name})")
		r.Run(inShop + "wait pvc/" + claim + " --for jsonpath={.status.phase}=Bound --timeout 4m")
	}
}

// An example has the first case that fits it.
var cases = []exampleCase{
	{place: place{"addons", "kind: Kubernetes\n"}, before: runs("sed '/^---/,$d' cluster.yaml | moorage apply -n acme -f - --wait; moorage kubeconfig shop > shop.kubeconfig")},
	{place: place{"addons", "kind: ClusterAddon"}, after: shows(inShop+"get configmap -n reports reports -o jsonpath={.data.replicas}", "2")},
	{place: place{"clusters", "oidc:"}, after: shows(inShop+"get clusterrolebinding moorage:oidc-admin -o yaml", "ops@example.com")},
	{place: place{"commands", "moorage apply"}, before: runs("cp shop.yaml cluster.yaml")},
	{place: place{"commands", "moorage status -o json"}, after: shows(`moorage status -o json | jq -c '[.. | .state? | values] | unique'`, `["Ready"]`)},
	{place: place{"commands", "moorage validate"}, before: func(r reader) {
		r.Write("pool.yaml", "apiVersion: apps.cozystack.io/v1alpha1\nkind: KubernetesNodes\nmetadata: {name: shop-md0}\nspec: {cluster: shop, minReplicas: -1}\n")
	}},
	{place: place{"instances", "runtime: lxc"}, before: func(r reader) {
		require.NoError(r.T, r.site.AddArchive("pve1", "local", "debian-13-standard_13.1-2_amd64.tar.zst"))
		r.Run(`kubectl patch proxmoxtenant acme --type merge -p '{"spec": {"archiveStorages": ["local"]}}'`)
	}},
	{
		place: place{"load-balancers", "expose deployment"}, before: runs(inShop + "create deployment shop --image shop --replicas 0"),
		after: shows("kubectl get -n acme ipaddresses.ipam.cluster.x-k8s.io", "192.0.2.200"),
	},
	{place: place{"maintenance", "host fence"}, before: func(r reader) { r.site.PowerOffHost("pve2") }},
	{place: place{"maintenance", "host undrain"}, before: func(r reader) { r.site.SetHostOnline("pve2", true) }},
	{place: place{"maintenance", "mode: Drain"}, after: func(r reader) {
		r.Await("moorage host list", "Draining")
		r.Run("moorage host undrain pve2")
	}},
	{
		place: place{"moving-in", "moorage convert"}, after: runs("moorage validate -f moorage.yaml"),
		before: func(r reader) {
			r.Write("capmox.yaml", read(r.T, "internal/convert/testdata/capmox-v1alpha2.yaml"))
			r.Write("cloud-config.yaml", read(r.T, "internal/convert/testdata/cloud-config.yaml"))
		},
	},
	{
		place: place{"simulator", "moorage sim"}, servesWith: "Simulated Proxmox VE",
		before: func(r reader) { r.Write("site.yaml", blocks(read(r.T, "docs/simulator.md"), "yaml")[0]) },
	},
	{place: place{"storage-classes", "kind: VolumeSnapshot"}, after: binds("restored")},
	{place: place{"storage-classes", "kind: PersistentVolumeClaim"}, after: binds("data")},
	{place: place{"storage-classes", "storageClasses:"}, after: shows(inShop+"get storageclasses", "fast (default)")},
	{
		place:  place{"tokens", "# or --all"},
		before: runs(`kubectl patch proxmoxsite proxmox --type merge -p '{"spec": {"tokenRotation": {"overlapSeconds": 1}}}'`),
	},
	{place: place{"uninstall", "after asking"}, after: func(r reader) { assert.Empty(r.T, r.site.Snapshot().Guests) }},
}
