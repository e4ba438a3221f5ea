package doctor_test

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/doctor"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/stamp"
	"moorage.dev/moorage/test/lab"
)

type fault struct {
	name string
	seed func(*clinic)
	// want is a pattern for the finding's first line.
	want string
	// variables are those that the advice asks to be set.
	variables []string
	// byHand does what a note asks of a person.
	byHand func(*clinic)
	// byMoorage marks advice that only prompts a controller.
	byMoorage bool
	// tidy removes what the seed added.
	tidy func(*clinic)
}

func onHost(lines ...string) func(*clinic) { return func(c *clinic) { c.host(lines...) } }

func inSite(spec string) func(*clinic) { return func(c *clinic) { c.change(c.Site(), "%s", spec) } }

func inTenant(spec string) func(*clinic) { return func(c *clinic) { c.change(c.Tenant(), "%s", spec) } }

func inNetwork(change func(*v1alpha1.TenantNetwork)) func(*clinic) {
	return func(c *clinic) { c.network(change) }
}

func wrongSecret(id func(*clinic) string) func(*clinic) {
	return func(c *clinic) {
		token, err := proxmox.NewToken(id(c), "not-the-one")
		require.NoError(c.T, errors.Join(err, site.WriteToken(c.T.Context(), c.Env.Client, c.SecretOf(id(c)), token)))
	}
}

const (
	operator    = " --tokens " + lab.OperatorToken
	tenantUser  = "moorage-tenant-NAME@pve"
	tenantToken = " --tokens " + tenantUser + "!moorage"
)

var (
	usualNetwork = inNetwork(func(*v1alpha1.TenantNetwork) {})
	usualVMIDs   = inTenant(`"vmids": {"first": 1000, "last": 1099}`)
)

var accessFaults = []fault{
	{name: "http for https", want: `failure \[url\].*over https only`,
		seed: func(c *clinic) {
			c.change(c.Site(), `"endpoints": [%q]`, strings.Replace(c.Endpoint, "https", "http", 1))
		}},
	{name: "a path in the URL", want: `failure \[url\]`, seed: func(c *clinic) { c.change(c.Site(), `"endpoints": [%q]`, c.Endpoint+"/api2/extjs") }},
	{name: "one dead endpoint", want: `warning \[url\].*endpoints\[0\]`,
		seed: func(c *clinic) { c.change(c.Site(), `"endpoints": ["https://%s:8006", %q]`, c.address, c.Endpoint) }},
	{name: "an old fingerprint", want: `failure \[tls\].*not among the trusted`, seed: inSite(`"tls": {"fingerprints": ["` + strings.Repeat("ab", 32) + `"]}`)},
	{name: "a CA that is none", want: `failure \[tls\].*no PEM`, seed: inSite(`"tls": {"fingerprints": null, "ca": "pve-root-ca.pem"}`)},
	{name: "no verification", want: `warning \[tls\].*insecureSkipVerify`, seed: inSite(`"tls": {"fingerprints": null, "insecureSkipVerify": true}`)},

	{name: "an expired token", want: `failure \[token\].*has expired`, seed: onHost("pveum user token modify moorage-operator@pve moorage --expire 1")},
	{name: "a token about to expire", want: `warning \[token\].*expires on`,
		seed: onHost(fmt.Sprint("pveum user token modify moorage-inventory@pve moorage --expire ", time.Now().Add(48*time.Hour).Unix()))},
	{name: "a disabled user", want: `failure \[token\].*user is disabled`, seed: onHost("pveum user modify moorage-operator@pve --enable 0")},
	{name: "a revoked token", want: `failure \[token\] token moorage-operator.*revoked`, seed: onHost("pveum user token remove moorage-operator@pve moorage")},
	{name: "the inventory's wrong secret", want: `failure \[token\] token moorage-inventory`, seed: wrongSecret(func(*clinic) string { return lab.InventoryToken })},
	{name: "the tenant's wrong secret", want: `failure \[token\] token moorage-tenant`, seed: wrongSecret((*clinic).TenantToken), byMoorage: true},

	{name: "a missing right", want: `failure \[privileges\].*lacks Datastore.Allocate.* on /storage\n`,
		seed: onHost("pveum acl delete /storage --roles MoorageOperatorStorage" + operator)},
	{name: "a token capped by its user", want: `failure \[privileges\] token moorage-tenant.*no more than its user`,
		seed: onHost("pveum acl delete /storage/shared --roles MoorageStorage --users " + tenantUser)},
	{name: "a right that does not propagate", want: `failure \[privileges\].*on /pool`, seed: onHost("pveum acl modify /pool --roles MoorageOperatorPools --propagate 0" + operator)},
	{name: "NoAccess below a right", want: `failure \[privileges\].*on /pool/moorage-templates`, seed: onHost("pveum acl modify /pool/moorage-templates --roles NoAccess" + operator)},
	{name: "a role that was cut", want: `failure \[privileges\].*missing privileges to the role MoorageGuests`, seed: onHost("pveum role modify MoorageGuests --privs VM.Audit")},
	{name: "a blind inventory", want: `failure \[privileges\] token moorage-inventory.*Sys.Audit`, seed: onHost("pveum role delete MoorageInventory")},
	{name: "a tenant with rights elsewhere", want: `failure \[privileges\] token moorage-tenant.*more than it needs.* on /vms`,
		seed: onHost("pveum acl modify /vms --roles PVEVMAdmin --users " + tenantUser + tenantToken)},
	{name: "a role that was widened", want: `failure \[privileges\].*more than it needs: Datastore.Allocate on /storage/shared`,
		seed: onHost("pveum role modify MoorageStorage --append 1 --privs Datastore.Allocate")},
	{name: "HA without its privilege", want: `failure \[privileges\].*Sys.Console`, seed: inTenant(`"highAvailability": true`), tidy: func(c *clinic) {
		inTenant(`"highAvailability": null`)(c)
		c.host("pveum acl delete / --roles MoorageOperatorHA --users moorage-operator@pve" + operator)
	}},
	{name: "an administrator's token", want: `warning \[privileges\] token moorage-operator.*more than it needs`,
		seed: onHost("pveum acl modify / --roles Administrator --users moorage-operator@pve", "pveum user token modify moorage-operator@pve moorage --privsep 0")},

	{name: "no quorum", want: `failure \[quorum\]`, seed: func(c *clinic) { c.Sim.SetQuorate(false) }, byHand: func(c *clinic) { c.Sim.SetQuorate(true) }},
	{name: "a host that is down", want: `warning \[quorum\] host pve3`,
		seed: func(c *clinic) { c.Sim.SetHostOnline("pve3", false) }, byHand: func(c *clinic) { c.Sim.SetHostOnline("pve3", true) }},
}

var resourceFaults = []fault{
	{name: "a misspelt host", want: `failure \[quorum\].*no host pev2`, seed: inTenant(`"hosts": ["pve1", "pev2"]`), tidy: inTenant(`"hosts": null`)},
	{name: "a misspelt storage", want: `failure \[storage\].*no storage shraed`, seed: inTenant(`"storages": ["shraed"]`)},
	{name: "a storage without images", want: `failure \[storage\] storage local: it lacks the content type images`,
		seed: inTenant(`"storages": ["shared", "local"]`), tidy: inTenant(`"storages": ["shared"]`)},
	{name: "a disabled storage", want: `failure \[storage\] storage shared: it is disabled`, seed: onHost("pvesm set shared --disable 1")},
	{name: "no import content", want: `failure \[storage\] storage moorage-import: it lacks`, seed: onHost("pvesm set moorage-import --content iso")},
	{name: "a seed storage that holds disks", want: `failure \[storage\].*only content type must be import`, seed: onHost("pvesm set moorage-seed-NAME --content import,images")},
	{name: "a seed storage on one host", want: `failure \[storage\].*limited to pve1`, seed: onHost("pvesm set moorage-seed-NAME --nodes pve1")},

	{name: "a misspelt bridge", want: `failure \[network\].*has the bridge vmrb1`, seed: inNetwork(func(n *v1alpha1.TenantNetwork) { n.Bridge = "vmrb1" })},
	{name: "a host without the bridge", want: `warning \[network\] host pve2: it has no bridge vmbr1`, variables: []string{"PORT=eth1"},
		seed: func(c *clinic) { c.Sim.RemoveBridge("pve2", "vmbr1") }},
	{name: "an untagged network", want: `failure \[network\].*would see every VLAN`, variables: []string{"VLAN=100"}, seed: inNetwork(func(n *v1alpha1.TenantNetwork) { n.VLAN = 0 })},
	{name: "an untagged NIC", want: `failure \[network\] guest 1050: its net0 is untagged`, variables: []string{"VLAN=100"},
		seed: onHost("pvesh create /nodes/pve1/qemu --vmid 1050 --pool moorage-NAME --net0 virtio,bridge=vmbr1"), tidy: onHost("pvesh delete /nodes/pve1/qemu/1050")},
	{name: "too large an MTU", want: `failure \[network\].*MTU 9000`, seed: inNetwork(func(n *v1alpha1.TenantNetwork) { n.MTU = 9000 }), tidy: usualNetwork},
	{name: "a filter without the firewall", want: `failure \[network\].*firewall`, seed: inNetwork(func(n *v1alpha1.TenantNetwork) { n.AddressFilter = true }), tidy: usualNetwork},
	{name: "a zone on a plain bridge", want: `failure \[network\] host pve1: its bridge vmbr0 is not VLAN-aware`,
		seed: func(c *clinic) { c.Create(zone(c)) },
		tidy: func(c *clinic) {
			c.Delete(zone(c))
			assert.Equal(c.T, "192.0.2.11/24", c.pending["pve1"].Address, "the host keeps its address")
			for _, host := range sim.DefaultTopology().Hosts {
				c.Sim.AddBridge(host.Name, host.Bridges[0])
			}
		}},

	{name: "an image that does not exist", want: `failure \[images\].*no image lab`, seed: inTenant(`"images": ["NAMEx"]`), tidy: inTenant(`"images": null`)},
	{name: "a template outside its pool", want: `failure \[images\].*template 9900`, seed: onHost("pveum pool modify moorage-templates --vms 9900 --delete 1")},

	{name: "a deleted pool", want: `failure \[pools\].*create the pool`, seed: onHost("pveum pool delete moorage-NAME")},
	{name: "a pool that lost its mark", want: `failure \[pools\].*did not make it`, seed: onHost("pveum pool modify moorage-templates --comment ours")},
	{name: "a guest outside its pool", want: `failure \[pools\] guest 1051`, tidy: onHost("pvesh delete /nodes/pve1/qemu/1051"), seed: func(c *clinic) {
		s := c.Site()
		require.NoError(c.T, c.Read(s))
		mark := stamp.Stamp{Installation: s.Spec.InstallationID, Kind: "ProxmoxMachine", Namespace: c.Name, Name: "a", ID: s.Spec.InstallationID, VMID: 1051}
		c.onHost([]string{"pvesh", "create", "/nodes/pve1/qemu", "--vmid", "1051", "--description", mark.String()})
	}},

	{name: "VMIDs among the templates'", want: `failure \[vmids\].*overlap 9900-9999`, seed: inTenant(`"vmids": {"first": 9000, "last": 9950}`), tidy: usualVMIDs},
	{name: "somebody's guest among the VMIDs", want: `warning \[vmids\].*not its own: 1052`, seed: onHost("pvesh create /nodes/pve2/qemu --vmid 1052"),
		tidy: func(c *clinic) { c.host("pvesh delete /nodes/pve2/qemu/1052"); usualVMIDs(c) }},

	{name: "the hosts' addresses in a pool", want: `failure \[ipam\].*those of host pve1, host pve2, host pve3`, tidy: usualNetwork, seed: inNetwork(func(n *v1alpha1.TenantNetwork) {
		n.Bridge, n.VLAN, n.Addressing = "vmbr0", 0, v1alpha1.Addressing{Addresses: []string{"192.0.2.2-192.0.2.50"}, Prefix: 24}
	})},
	{name: "no free address", want: `warning \[ipam\].*all its 41 addresses`, variables: []string{"ADDRESSES=198.51.100.60-198.51.100.69"},
		seed: func(c *clinic) { count(c, 41, 0) }, tidy: func(c *clinic) { count(c, 0, 41); usualNetwork(c) }},
	{name: "two tenants with the same addresses", want: `failure \[ipam\] ProxmoxTenant second.*those of network default of tenant lab`,
		seed: func(c *clinic) { c.Create(second(c)) }, tidy: func(c *clinic) { c.Delete(second(c)) }},

	{name: "no way to the control plane", want: `failure \[ports\].*has no gateway`, variables: []string{"GATEWAY=198.51.100.1"},
		seed: func(c *clinic) {
			// The doctor only listens there, and dials nothing while there is no control plane.
			c.change(c.Site(), `"controlPlaneAddress": "203.0.113.1"`)
			c.network(func(n *v1alpha1.TenantNetwork) { n.Gateway = "" })
		},
		tidy: func(c *clinic) { c.change(c.Site(), `"controlPlaneAddress": %q`, c.address) }},
	{name: "a tenant of no site", want: `failure \[management\] ProxmoxTenant second: its site nowhere`, variables: []string{"DELETE=second"}, seed: func(c *clinic) {
		t := second(c)
		t.Spec.Site = "nowhere"
		c.Create(t)
	}},
}

func zone(c *clinic) *v1alpha1.ProxmoxNetworkZone {
	return &v1alpha1.ProxmoxNetworkZone{ObjectMeta: metav1.ObjectMeta{Name: "zone"}, Spec: v1alpha1.ProxmoxNetworkZoneSpec{Site: c.Name, Bridge: "vmbr0"}}
}

func second(c *clinic) *v1alpha1.ProxmoxTenant {
	t := c.Tenant("shared")
	t.Name, t.Spec.VMIDs, t.Spec.Networks[0].Addresses = "second", v1alpha1.VMIDRange{First: 2000, Last: 2099}, []string{"198.51.100.40-198.51.100.80"}
	return t
}

// count does the IPAM controller's part.
func count(c *clinic, used, free int64) {
	pool := &v1alpha1.AddressPool{ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: "default"}}
	require.NoError(c.T, c.Read(pool))
	pool.Status.Total, pool.Status.Used, pool.Status.Free = used+free, used, free
	condition.Set(pool, v1alpha1.ReadyCondition, nil)
	require.NoError(c.T, c.Env.Client.Status().Update(c.T.Context(), pool))
}

func (c *clinic) cure(f fault) {
	f.seed(c)
	output := c.examine(c.options())
	require.Regexp(c.T, "(?m)^"+f.want, output)
	c.paste(output, f.variables...)
	if f.byHand != nil {
		f.byHand(c)
	}
	if !f.byMoorage {
		for line := range strings.Lines(c.examine(c.options())) {
			// A changed spec waits for its controller, and says so.
			if line[0] != ' ' && line != "\n" {
				require.Contains(c.T, line, "has not acted on its last change yet", "after:\n%s", output)
			}
		}
	}
	c.reconcile()
	require.Empty(c.T, c.examine(c.options()), "after:\n%s", output)
	c.AwaitReady(c.Site(), c.Tenant())
	if f.tidy != nil {
		f.tidy(c)
		c.reconcile()
	}
}

// One site gets each fault in turn, and must be healthy again before the next.
func TestDoctor(t *testing.T) {
	c := newClinic(t)
	run := func(name string, scenario func()) {
		defer func() { c.T = t }()
		if !t.Run(name, func(t *testing.T) { c.T = t; scenario() }) {
			t.FailNow()
		}
	}
	run("no image", func() {
		c.cure(fault{seed: func(*clinic) {}, want: `failure \[images\].*has no image`})
		made := &v1alpha1.ProxmoxImage{}
		require.NoError(c.T, c.Env.Client.Get(c.T.Context(), client.ObjectKey{Name: c.Name + "-talos"}, made))
		assert.Contains(c.T, made.Spec.Tags, "cozystack", "it is the image that setup makes")
		c.Delete(made)
	})
	c.addImage()
	run("a healthy site", func() { assert.Empty(c.T, c.examine(c.options())) })
	for _, f := range append(accessFaults, resourceFaults...) {
		run(f.name, func() { c.cure(f) })
	}
	run("tenants without a pool yet", c.newTenants)
	run("ports", c.ports)
	run("a controller's own finding", c.relayed)
	run("Cluster API", c.clusterAPI)
	run("before setup", c.beforeSetup)
}

func (c *clinic) newTenants() {
	a, b := second(c), second(c)
	a.Spec.Networks[0].VLAN = 101
	b.Name, b.Spec.VMIDs, b.Spec.Networks[0].VLAN = "third", v1alpha1.VMIDRange{First: 3000, Last: 3099}, 102
	c.Create(a, b)
	output := c.examine(c.options())
	assert.Contains(c.T, output, "ProxmoxTenant third: Moorage has not acted")
	assert.NotContains(c.T, output, "failure")
	c.Delete(a)
	c.Delete(b)
}

func (c *clinic) ports() {
	listen := func(port int) net.Listener {
		listener, err := new(net.ListenConfig).Listen(c.T.Context(), "tcp", fmt.Sprint(c.address, ":", port))
		require.NoError(c.T, err)
		c.T.Cleanup(func() { _ = listener.Close() })
		return listener
	}
	c.cure(fault{seed: inSite(`"controlPlaneAddress": null`), want: `warning \[ports\].*no controlPlaneAddress`, variables: []string{"ADDRESS=" + c.address}})
	var other net.Listener
	c.cure(fault{seed: func(*clinic) { other = listen(50001) }, want: `failure \[ports\].*another program listens on port 50001`, byHand: func(*clinic) { _ = other.Close() }})

	plane := &v1alpha1.LocalControlPlane{ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: "shop"}}
	plane.Spec = v1alpha1.LocalControlPlaneSpec{Version: "v1.34", Address: c.address, Port: 16001, TunnelPort: 16002}
	c.cure(fault{
		want: `failure \[ports\].*:16002 for the tunnel of`, byHand: func(*clinic) { listen(16002) }, tidy: func(*clinic) { c.Delete(plane) },
		seed: func(*clinic) {
			c.Create(plane)
			c.report(plane, nil)
			for _, port := range []int{16001, 50001, v1alpha1.RegistryPort} {
				listen(port)
			}
		},
	})
}

func (c *clinic) report(object condition.Object, outcome error) {
	require.NoError(c.T, c.Read(object))
	condition.Set(object, v1alpha1.ReadyCondition, outcome)
	require.NoError(c.T, c.Env.Client.Status().Update(c.T.Context(), object))
}

func (c *clinic) relayed() {
	c.report(c.Image(""), condition.Blocked("DownloadFailed", "404 \x1b[2J run: pvesm remove shared"))
	assert.Regexp(c.T, `^failure \[images\] ProxmoxImage lab\d+: 404 \\x1b\[2J run: pvesm remove shared\n    kubectl .* edit proxmoximages`, c.examine(c.options()))
	c.report(c.Image(""), nil)

	c.Delete(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: c.SecretOf(c.TenantToken())}})
	assert.Regexp(c.T, `^failure \[token\] ProxmoxTenant.*missing or damaged`, c.examine(c.options()))
	c.reconcile()
}

// olderCore is a management API whose Cluster API is from before 1.11.
type olderCore struct{ client.Client }

func (olderCore) RESTMapper() meta.RESTMapper {
	version := schema.GroupVersion{Group: "cluster.x-k8s.io", Version: "v1beta1"}
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{version})
	mapper.Add(version.WithKind("Cluster"), meta.RESTScopeNamespace)
	return mapper
}

func (c *clinic) clusterAPI() {
	options := c.options()
	options.API = olderCore{options.API}
	assert.Regexp(c.T, `(?s)^failure \[cluster-api\].*serves v1beta1.*clusterctl upgrade apply --contract v1beta2`, c.examine(options))
}

func (c *clinic) beforeSetup() {
	options := doctor.Options{Unreachable: errors.New("not running"), Embedded: true}
	assert.Regexp(c.T, `(?s)^failure \[management\].*not running.*moorage up`, c.examine(options))
	with := func(token proxmox.Token, fingerprints ...string) string {
		options.Login = &doctor.Login{Endpoints: []string{c.Endpoint}, Trust: proxmox.Trust{Fingerprints: fingerprints}, Token: token}
		down, rest, _ := strings.Cut(c.examine(options), "\n\n")
		assert.Regexp(c.T, `^warning \[management\]`, down)
		return rest
	}
	admin, err := proxmox.NewToken(c.Sim.AdminToken())
	require.NoError(c.T, err)
	assert.Empty(c.T, with(admin, c.Fingerprint))
	assert.Regexp(c.T, `(?s)^failure \[tls\].*--fingerprint `+c.Fingerprint, with(admin))

	weak, err := site.ReadToken(c.T.Context(), c.Env.Client, c.SecretOf(lab.InventoryToken))
	require.NoError(c.T, err)
	output := with(weak, c.Fingerprint)
	assert.Regexp(c.T, `^failure \[privileges\].*needs an administrator`, output)
	c.paste(output)
	assert.Empty(c.T, with(weak, c.Fingerprint))
}
