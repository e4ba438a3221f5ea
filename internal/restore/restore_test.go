package restore

import (
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/scheme"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/stamp"
)

const installation = "0a1b2c3d-0000-4000-8000-000000000001"

// scene is a Proxmox, for planes whose objects are only kept in memory. test/acceptance has real ones.
type scene struct {
	*testing.T
	sim *sim.Server
}

func newScene(t *testing.T) scene {
	t.Parallel()
	server, err := sim.Start(sim.Options{})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	s := scene{t, server}
	s.do("POST", "/pools", "poolid", "moorage-acme")
	return s
}

func (s scene) do(method, path string, pairs ...string) {
	params := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		params.Set(pairs[i], pairs[i+1])
	}
	_, err := s.sim.Do(method, path, params)
	require.NoError(s, err)
}

func in(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// plane has the site lab, with the tenant acme.
func (s scene) plane(operator string, objects ...client.Object) client.Client {
	objects = append(objects, &v1alpha1.ProxmoxSite{ObjectMeta: in("", "lab"), Spec: v1alpha1.ProxmoxSiteSpec{
		Endpoints: []string{s.sim.URL()}, TLS: v1alpha1.SiteTLS{Fingerprints: []string{s.sim.Fingerprint()}},
		OperatorTokenSecret: operator, InventoryTokenSecret: "token", InstallationID: installation,
	}}, &v1alpha1.ProxmoxTenant{ObjectMeta: in("", "acme"), Spec: v1alpha1.ProxmoxTenantSpec{
		Site: "lab", Pool: "moorage-acme", VMIDs: v1alpha1.VMIDRange{First: 1000, Last: 1099}, Storages: []string{"shared"},
	}})
	c := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(objects...).WithStatusSubresource(&v1alpha1.ProxmoxTenant{}, &v1alpha1.ProxmoxNetwork{}).Build()
	token, err := proxmox.NewToken(s.sim.AdminToken())
	require.NoError(s, err)
	for _, secret := range []string{"token", "tenant-acme"} {
		require.NoError(s, site.WriteToken(s.Context(), c, secret, token))
	}
	return c
}

func (s scene) guest(namespace, name string, vmid int, note string, more ...string) {
	mark := stamp.Stamp{Installation: installation, Kind: machineKind, Namespace: namespace, Name: name, ID: "id-" + name, VMID: vmid}
	s.do("POST", "/nodes/pve1/qemu", append(more, "vmid", strconv.Itoa(vmid), "pool", "moorage-"+namespace, "description", note+"\n"+mark.String())...)
}

func placedMachine(name string, vmid int32, labels map[string]string) *v1alpha1.ProxmoxMachine {
	m := &v1alpha1.ProxmoxMachine{ObjectMeta: in("acme", name), Spec: v1alpha1.ProxmoxMachineSpec{
		ID: "id-" + name, ProviderID: "proxmox://id-" + name, Placement: &v1alpha1.Placement{Host: "pve1", VMID: vmid},
	}}
	m.Labels = labels
	return m
}

func (s scene) claim(c client.Client, id string) error {
	object := &v1alpha1.ProxmoxSite{}
	require.NoError(s, c.Get(s.Context(), client.ObjectKey{Name: "lab"}, object))
	return Takeover{Client: c, ID: id}.claim(s.Context(), object)
}

// write returns why a plane that has just started cannot change Proxmox, or nothing.
func (s scene) write(c client.Client) (reason string) {
	opened, err := site.NewRegistry(c).Open(s.Context(), "lab")
	require.NoError(s, err)
	token, err := proxmox.NewToken(s.sim.AdminToken())
	require.NoError(s, err)
	pools := len(s.sim.Snapshot().Pools)
	if err := opened.As(token).CreatePool(s.Context(), proxmox.Pool{ID: fmt.Sprint("written", len(s.sim.Calls()))}); err != nil {
		assert.Len(s, s.sim.Snapshot().Pools, pools)
		return condition.From(err).Reason
	}
	return ""
}

func TestOnlyTheLastCopyToResumeWrites(t *testing.T) {
	s := newScene(t)
	original, first, second := s.plane("token"), s.plane("token"), s.plane("token")
	writers := func() []string { return []string{s.write(original), s.write(first), s.write(second)} }
	for _, c := range []client.Client{first, second} {
		require.NoError(t, SetReadOnly(t.Context(), c, true))
	}
	assert.Equal(t, []string{"", "ReadOnly", "ReadOnly"}, writers())

	for range 2 { // A resume may be repeated.
		require.NoError(t, s.claim(first, "FIRST"))
	}
	assert.Equal(t, []string{"Superseded", "ReadOnly", "ReadOnly"}, writers())
	require.NoError(t, SetReadOnly(t.Context(), first, false))
	assert.Equal(t, []string{"Superseded", "", "ReadOnly"}, writers())

	require.NoError(t, s.claim(second, "SECOND"))
	require.NoError(t, SetReadOnly(t.Context(), second, false))
	assert.Equal(t, []string{"Superseded", "Superseded", ""}, writers())
	assert.Contains(t, s.sim.Snapshot().Pools, site.TakeoverPool(installation, 2))
	assert.NotContains(t, s.sim.Snapshot().Pools, site.TakeoverPool(installation, 1))
}

func TestASiteWithoutAnOperatorIsTakenOverByHand(t *testing.T) {
	s := newScene(t)
	original, restored := s.plane(""), s.plane("")
	s.do("POST", "/pools", "poolid", site.TakeoverPool("0a1b2c3d-0000-4000-8000-000000000002", 7))
	pool, comment := site.TakeoverPool(installation, 1), "Stops every Moorage but the restored copy COPY. Leave it in place."
	require.ErrorContains(t, s.claim(restored, "COPY"), site.Command("pveum", "pool", "add", pool, "--comment", comment))
	assert.Empty(t, s.write(original), "another installation's takeover is not this one's")

	s.do("POST", "/pools", "poolid", pool, "comment", comment)
	require.NoError(t, s.claim(restored, "COPY"))
	assert.Equal(t, []string{"Superseded", ""}, []string{s.write(original), s.write(restored)})
}

func TestOnlyWhatDiffersIsPaused(t *testing.T) {
	s := newScene(t)
	of := func(cluster string) map[string]string { return map[string]string{clusterv1.ClusterNameLabel: cluster} }
	c := s.plane("token",
		&clusterv1.Cluster{ObjectMeta: in("acme", "same")}, placedMachine("same", 1000, of("same")),
		&clusterv1.Cluster{ObjectMeta: in("acme", "deleted")}, placedMachine("deleted", 1001, of("deleted")),
		&clusterv1.Cluster{ObjectMeta: in("acme", "grown")},
		&clusterv1.Cluster{ObjectMeta: in("acme", "theirs"), Spec: clusterv1.ClusterSpec{Paused: new(true)}}, placedMachine("theirs", 1003, of("theirs")),
		&appsv1.VirtualPrivateCloud{ObjectMeta: in("acme", "prod")}, placedMachine("gateway", 1002, map[string]string{v1alpha1.GatewayLabel: "prod"}),
	)
	s.guest("acme", "same", 1000, "")
	s.guest("acme", "reuses-a-vmid", 1001, stamp.Note{Cluster: "grown"}.String())
	s.guest("acme", "last", 1042, stamp.Note{}.String())
	report, err := Reserve(t.Context(), c)
	require.NoError(t, err)
	assert.Empty(t, report.Obstacles)
	vpc := Unit{vpcKind, "acme", "prod"}
	assert.Equal(t, []Unit{{clusterKind, "acme", "deleted"}, {clusterKind, "acme", "grown"}, vpc}, report.Paused)
	tenants, err := tenantsOf(t.Context(), c, "lab")
	require.NoError(t, err)
	assert.EqualValues(t, 1042, tenants[0].Status.LastVMID)

	replaced, err := vpc.Resume(t.Context(), c, false)
	require.NoError(t, err)
	assert.Equal(t, []string{"gateway"}, replaced)
	_, err = FindPaused(t.Context(), c, "", "prod")
	assert.ErrorContains(t, err, "has paused nothing named prod")
}

func TestALaterTenantKeepsItsVLANAndItsAddress(t *testing.T) {
	s := newScene(t)
	zone := &v1alpha1.ProxmoxNetworkZone{ObjectMeta: in("", "zone"), Spec: v1alpha1.ProxmoxNetworkZoneSpec{Site: "lab", Bridge: "vmbr1", VLANRanges: []string{"200-299"}}}
	network := func(vlan int32) *v1alpha1.ProxmoxNetwork {
		return &v1alpha1.ProxmoxNetwork{
			ObjectMeta: in("acme", fmt.Sprint("prod.", vlan)), Spec: v1alpha1.ProxmoxNetworkSpec{Zone: "zone", VLAN: vlan}, Status: v1alpha1.ProxmoxNetworkStatus{VLAN: vlan},
		}
	}
	passedOn, kept := network(200), network(201)
	c := s.plane("token", zone, passedOn, kept)
	s.do("POST", "/pools", "poolid", "moorage-later")
	lease := stamp.Lease{NIC: "net0", Pool: "web.a", Address: netip.MustParsePrefix("2001:db8::/64")}
	s.guest("later", "web", 2000, stamp.Note{Leases: []stamp.Lease{lease}}.String(), "net0", "virtio,bridge=vmbr1,tag=200")
	for range 2 {
		_, err := Reserve(t.Context(), c)
		require.NoError(t, err)
	}
	for _, object := range []client.Object{zone, passedOn, kept} {
		require.NoError(t, c.Get(t.Context(), client.ObjectKeyFromObject(object), object))
	}
	assert.Equal(t, []int32{200}, zone.Spec.ReservedVLANs)
	assert.Equal(t, []int32{0, 201}, []int32{passedOn.Status.VLAN, kept.Status.VLAN})
	var reserved ipamv1.IPAddressList
	require.NoError(t, c.List(t.Context(), &reserved, client.InNamespace("later")))
	require.Len(t, reserved.Items, 1)
	assert.Equal(t, "lab/vmbr1/200", reserved.Items[0].Annotations["moorage.dev/segment"])

	s.do("DELETE", "/nodes/pve1/qemu/2000")
	freed, err := Release(t.Context(), c)
	require.NoError(t, err)
	assert.Equal(t, []string{"2001:db8::"}, freed)
}

func TestAnObstacleLeavesTheOriginalAlone(t *testing.T) {
	s := newScene(t)
	c := s.plane("token")
	s.guest("acme", "unnoted", 1000, "")
	_, err := Takeover{Client: c, ID: "COPY", Progress: func(string) {}}.Run(t.Context())
	require.ErrorContains(t, err, "the notes of VM 1000 do not say which addresses it has")
	assert.Empty(t, s.write(s.plane("token")))
}

// blinded gives a plane an inventory token that audits everything but one path.
func (s scene) blinded(c client.Client, path string) client.Client {
	const user = "audit@pve"
	s.do("POST", "/access/users", "userid", user)
	opened, err := site.NewRegistry(c).Open(s.Context(), "lab")
	require.NoError(s, err)
	token, err := opened.Operator.CreateToken(s.Context(), user, "inventory")
	require.NoError(s, err)
	s.do("PUT", "/access/acl", "path", "/", "roles", "PVEAuditor", "users", user, "tokens", token.ID())
	s.do("PUT", "/access/acl", "path", path, "roles", "NoAccess", "users", user, "tokens", token.ID())
	require.NoError(s, site.WriteToken(s.Context(), c, "blinded", token))
	opened.Object.Spec.InventoryTokenSecret = "blinded"
	require.NoError(s, c.Update(s.Context(), opened.Object))
	return c
}

func TestATakeoverThatTheOriginalCannotSeeIsRefused(t *testing.T) {
	s := newScene(t)
	c := s.blinded(s.plane("token"), "/pool")
	assert.Empty(t, s.write(c), "such a token stops no installation")
	_, err := Takeover{Client: c, ID: "COPY", Force: true, Progress: func(string) {}}.Run(t.Context())
	assert.ErrorContains(t, err, "does not see the pool "+site.TakeoverPool(installation, 1))
}

func TestNoSiteIsTakenOverUnlessAllAnswer(t *testing.T) {
	s := newScene(t)
	c := s.plane("token", &v1alpha1.ProxmoxSite{ObjectMeta: in("", "second"), Spec: v1alpha1.ProxmoxSiteSpec{
		Endpoints: []string{s.sim.URL()}, OperatorTokenSecret: "unknown", InstallationID: "0a1b2c3d-0000-4000-8000-000000000002",
	}})
	_, err := Takeover{Client: c, ID: "COPY", Force: true, Progress: func(string) {}}.Run(t.Context())
	require.ErrorContains(t, err, "ProxmoxSite second")
	assert.Empty(t, s.write(s.plane("token")))
}

func TestAHiddenGuestIsNotTakenForGone(t *testing.T) {
	s := newScene(t)
	s.guest("acme", "hidden", 1000, "")
	c := s.blinded(s.plane("token", &clusterv1.Cluster{ObjectMeta: in("acme", "shop")},
		placedMachine("hidden", 1000, map[string]string{clusterv1.ClusterNameLabel: "shop"})), "/vms/1000")
	shop := Unit{clusterKind, "acme", "shop"}
	_, err := shop.Resume(t.Context(), c, false)
	require.ErrorContains(t, err, "VM 1000 cannot be read: it exists")
	replaced, err := shop.Resume(t.Context(), c, true)
	require.NoError(t, err)
	assert.Empty(t, replaced)
}

func TestAControlPlaneMachineIsReplacedOnlyByForce(t *testing.T) {
	s := newScene(t)
	c := s.plane("token", &clusterv1.Cluster{ObjectMeta: in("acme", "shop")},
		placedMachine("first", 1000, map[string]string{clusterv1.ClusterNameLabel: "shop", clusterv1.MachineControlPlaneLabel: ""}))
	shop := Unit{clusterKind, "acme", "shop"}
	_, err := shop.Resume(t.Context(), c, false)
	require.ErrorContains(t, err, "control-plane machine first is gone")
	replaced, err := shop.Resume(t.Context(), c, true)
	require.NoError(t, err)
	assert.Equal(t, []string{"first"}, replaced)
}

func TestAReplicaThatHasSinceRetiredIsPaused(t *testing.T) {
	s := newScene(t)
	replica := func(name string, vmid int32) *v1alpha1.ProxmoxMachine {
		m := placedMachine(name, vmid, nil)
		m.Spec.Standalone = &v1alpha1.Standalone{Replica: &v1alpha1.Replica{Instance: "db"}}
		return m
	}
	s.guest("acme", "db-0", 1000, "", "net0", "virtio,bridge=vmbr1")
	s.guest("acme", "db-1", 1001, "")
	report, err := Reserve(t.Context(), s.plane("token", replica("db-0", 1000), replica("db-1", 1001)))
	require.NoError(t, err)
	assert.Equal(t, []Unit{{machineKind, "acme", "db-1"}}, report.Paused)
}

func TestTheLedgerFollowsProxmox(t *testing.T) {
	s := newScene(t)
	entry := func(name string, vmid int32, attached *v1alpha1.Attachment) *v1alpha1.ProxmoxVolume {
		v := &v1alpha1.ProxmoxVolume{ObjectMeta: in("acme", name), Spec: v1alpha1.ProxmoxVolumeSpec{Attachment: attached}}
		v.Spec.LedgerSpec = v1alpha1.LedgerSpec{ID: "id-" + name, Cluster: "main", Storage: "shared", SizeBytes: 1}
		if vmid != 0 {
			v.Spec.Holder = &v1alpha1.Holder{Host: "pve1", VMID: vmid, Disk: fmt.Sprintf("shared:%d/vm-%[1]d-disk-0.raw", vmid)}
		}
		return v
	}
	holder := func(name string, vmid int) {
		mark := stamp.Stamp{Installation: installation, Kind: "ProxmoxVolume", Namespace: "acme", Name: name, ID: "id-" + name, VMID: vmid}
		s.do("POST", "/nodes/pve1/qemu", "vmid", strconv.Itoa(vmid), "pool", "moorage-acme", "description", mark.String(), "scsi0", "shared:1,format=raw")
	}
	detached := entry("detached", 1010, &v1alpha1.Attachment{Machine: "worker", Node: "id-worker", VMID: 1000, State: v1alpha1.Attached})
	detached.Spec.Node = "id-worker"
	finished, fenced := entry("finished", 0, nil), entry("fenced", 1012, nil)
	c := s.plane("token", &clusterv1.Cluster{ObjectMeta: in("acme", "main")}, placedMachine("worker", 1000, nil),
		detached, finished, fenced, entry("gone", 1013, nil), entry("same", 1014, nil))
	for name, vmid := range map[string]int{"detached": 1010, "finished": 1011, "fenced": 1020, "same": 1014} {
		holder(name, vmid)
	}
	s.guest("acme", "worker", 1000, "", "scsi1", "shared:1011/vm-1011-disk-0.raw")

	report, err := Reserve(t.Context(), c)
	require.NoError(t, err)
	changes := map[string]Change{}
	for _, d := range report.Differences {
		changes[d.Name] = d.Change
	}
	assert.Equal(t, map[string]Change{"detached": Changed, "finished": Changed, "fenced": Changed, "gone": Missing}, changes)
	assert.Equal(t, []Unit{{clusterKind, "acme", "main"}}, report.Paused)
	now := func(v *v1alpha1.ProxmoxVolume) v1alpha1.ProxmoxVolumeSpec {
		read := &v1alpha1.ProxmoxVolume{}
		require.NoError(t, c.Get(t.Context(), client.ObjectKeyFromObject(v), read))
		return read.Spec
	}
	assert.Nil(t, now(detached).Attachment)
	assert.Empty(t, now(detached).Node)
	assert.Equal(t, &v1alpha1.Attachment{Machine: "worker", Node: "id-worker", VMID: 1000, Host: "pve1", State: v1alpha1.Attached}, now(finished).Attachment)
	assert.Equal(t, &v1alpha1.Holder{Host: "pve1", VMID: 1020, Disk: "shared:1020/vm-1020-disk-0.raw", MadeAt: now(fenced).Holder.MadeAt, Working: true}, now(fenced).Holder)
}
