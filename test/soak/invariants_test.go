package soak

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/stamp"
	"moorage.dev/moorage/internal/volume"
	"moorage.dev/moorage/test/lab"
)

func (w *world) requireNoHarm() {
	w.T.Helper()
	require.NoError(w.T, w.harm())
}

// harm checks what must hold at every moment.
func (w *world) harm() error {
	var touched error
	w.operate(func() {
		if !w.powerCut {
			touched = w.ForeignIntact()
		}
	})
	return errors.Join(touched, w.NoIncident(), noDuplicate(w.Sim.Snapshot()))
}

func noDuplicate(site sim.Snapshot) error {
	seen := map[string]int{}
	for vmid, vm := range site.Guests {
		mark, ok := stamp.Find(vm.Config["description"], vmid)
		if !ok || mark.Kind == image.Kind {
			continue
		}
		if other := seen[mark.ID]; other != 0 {
			return fmt.Errorf("duplicate: VMs %d and %d are both %s/%s", other, vmid, mark.Namespace, mark.Name)
		}
		seen[mark.ID] = vmid
	}
	return nil
}

// requireOwnTokens checks that each change to a tenant's guests was made with a token of that tenant.
func (w *world) requireOwnTokens() {
	for _, c := range w.Sim.Calls() {
		for _, t := range w.tenants {
			if c.Method != http.MethodGet && t.grant.Spec.VMIDs.Contains(int32(lab.Target(c))) && c.Status == http.StatusOK {
				require.True(w.T, strings.HasPrefix(c.TokenID, t.TenantUser()+"!"), "%s %s was made with %s", c.Method, c.Path, c.TokenID)
			}
		}
	}
}

func (w *world) converge() (v *view) {
	w.T.Helper()
	w.await(func() (err error) {
		if err := w.reported(); err != nil {
			return fmt.Errorf("not converged: %w", err)
		}
		// The cache is the cheap one to wait on.
		for _, reader := range []client.Reader{w.cache, w.Env.Client} {
			v = w.look(reader)
			if err := v.converged(); err != nil {
				return fmt.Errorf("not converged: %w", err)
			}
		}
		return nil
	})
	w.requireNoHarm()
	w.note("converged")
	return v
}

// reported is the cheapest part of converging: the first machine or disk that says that it has not.
func (w *world) reported() error {
	v := &view{world: w, reader: w.cache}
	for _, t := range w.tenants {
		for _, asked := range t.workers {
			if err := v.ready(t.key(asked.name), &v1alpha1.ProxmoxMachine{}); err != nil {
				return err
			}
		}
		for _, d := range t.disks {
			if err := v.ready(t.key(d.name), t.entry(d)); err != nil {
				return err
			}
		}
	}
	return nil
}

// view compares what the tenants have asked for with Kubernetes and Proxmox.
type view struct {
	*world
	reader client.Reader
	site   sim.Snapshot
	// These are filled in as they are found.
	vms       map[*worker]sim.Guest
	disks     map[*disk]sim.Volume
	accounted map[int]bool
}

func (w *world) look(reader client.Reader) *view {
	return &view{world: w, reader: reader, site: w.Sim.Snapshot(), vms: map[*worker]sim.Guest{}, disks: map[*disk]sim.Volume{}, accounted: map[int]bool{}}
}

func (v *view) converged() error {
	img := &v1alpha1.ProxmoxImage{}
	errs := []error{v.ready(client.ObjectKey{Name: v.Name}, img), v.ready(client.ObjectKey{Name: v.Name}, &v1alpha1.ProxmoxSite{}), v.tokensAtRest()}
	for _, template := range img.Spec.Templates {
		if v.accounted[int(template.VMID)] = true; !v.site.Guests[int(template.VMID)].Template {
			errs = append(errs, fmt.Errorf("VM %d is no template", template.VMID))
		}
	}
	for _, t := range v.tenants {
		errs = append(errs, v.ready(client.ObjectKey{Name: t.Name}, &v1alpha1.ProxmoxTenant{}))
		for _, w := range t.workers {
			errs = append(errs, v.runs(t, w))
		}
		for _, d := range t.disks {
			errs = append(errs, v.holds(t, d))
		}
		errs = append(errs, v.onlyAskedFor(t))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return v.noLeak()
}

// ready reads an object, none of whose conditions may show trouble.
func (v *view) ready(key client.ObjectKey, object condition.Object) error {
	if err := v.reader.Get(v.T.Context(), key, object); err != nil {
		return err
	}
	for _, c := range object.GetConditions() {
		if slices.Contains([]string{v1alpha1.ReadyCondition, v1alpha1.AttachmentCondition, v1alpha1.SizeCondition}, c.Type) && c.Status != metav1.ConditionTrue {
			return fmt.Errorf("%T %s: %s: %s: %s", object, key, c.Type, c.Reason, c.Message)
		}
	}
	return condition.Needs(fmt.Sprintf("%T", object), object)
}

// guest finds an object's VM where the object says that it is.
func (v *view) guest(t *tenancy, name, id, host string, vmid int32) (sim.Guest, error) {
	vm := v.site.Guests[int(vmid)]
	if mark, _ := stamp.Find(vm.Config["description"], int(vmid)); mark.ID != id || vm.Host != host || vm.Pool != t.Pool() || vm.Config["lock"] != "" || len(vm.Pending) > 0 {
		return vm, fmt.Errorf("%s says VM %d on %s, which is %+v", t.key(name), vmid, host, vm)
	}
	v.accounted[vm.VMID] = true
	return vm, nil
}

func (v *view) runs(t *tenancy, w *worker) error {
	machine := &v1alpha1.ProxmoxMachine{}
	if err := v.ready(t.key(w.name), machine); err != nil {
		return err
	}
	vm, err := v.guest(t, w.name, w.id, machine.Spec.Placement.Host, machine.Spec.Placement.VMID)
	if v.vms[w] = vm; err == nil && !vm.Running {
		return fmt.Errorf("%s is Ready, and VM %d is stopped", t.key(w.name), vm.VMID)
	}
	return err
}

// holds finds a disk as its user does: by its WWN on its worker, or else in its holder.
func (v *view) holds(t *tenancy, d *disk) error {
	e := t.entry(d)
	if err := v.ready(t.key(d.name), e); err != nil {
		return err
	}
	spec := e.Ledger()
	if attached, ok := e.(*v1alpha1.ProxmoxVolume); spec.Holder.Working || ok && (attached.Spec.Node != d.node() || !volume.AttachedAsAsked(attached)) {
		return fmt.Errorf("%s is to be on %v (%s), and has %+v, %+v and %+v", t.key(d.name), d.on, d.node(), attached, volume.AttachmentOf(e), spec.Holder)
	}
	holder, err := v.guest(t, d.name, spec.ID, spec.Holder.Host, spec.Holder.VMID)
	if err != nil {
		return err
	}
	if holder.Config["protection"] != "1" || !strings.Contains(holder.Config["scsi0"], "media=cdrom") || len(holder.Snapshots) > 0 {
		return fmt.Errorf("the holder of %s is not at rest: %+v", t.key(d.name), holder)
	}
	host := holder.Host
	for _, w := range t.workers {
		has := slices.ContainsFunc(slices.Collect(maps.Values(v.vms[w].Config)), func(drive string) bool {
			return strings.HasPrefix(drive, spec.Holder.Disk+",") && strings.Contains(drive, "wwn="+volume.WWN(e))
		})
		if has != (w == d.on) {
			return fmt.Errorf("%s is to be on %v, and %v has %v", t.key(d.name), d.on, w, v.vms[w].Config)
		} else if has {
			host = v.vms[w].Host
		}
	}
	i := slices.IndexFunc(v.site.Volumes, func(at sim.Volume) bool { return at.ID == spec.Holder.Disk && (at.Host == "" || at.Host == host) })
	if i < 0 {
		return fmt.Errorf("data lost: %s does not have disk %s of %s", host, spec.Holder.Disk, t.key(d.name))
	}
	if v.disks[d] = v.site.Volumes[i]; isVolume(d) && v.disks[d].Size < d.size {
		return fmt.Errorf("%s has %d of %d bytes", t.key(d.name), v.disks[d].Size, d.size)
	}
	return nil
}

// onlyAskedFor names what should have gone from a namespace, and an address that was given twice.
func (v *view) onlyAskedFor(t *tenancy) error {
	var machines v1alpha1.ProxmoxMachineList
	var claims ipamv1.IPAddressClaimList
	var addresses ipamv1.IPAddressList
	entries, err := volume.List(v.T.Context(), v.reader, client.InNamespace(t.Name))
	for _, list := range []client.ObjectList{&machines, &claims, &addresses} {
		err = errors.Join(err, v.reader.List(v.T.Context(), list, client.InNamespace(t.Name)))
	}
	var objects []condition.Object
	for _, e := range entries {
		objects = append(objects, e)
	}
	for i := range machines.Items {
		objects = append(objects, &machines.Items[i])
	}
	for _, object := range objects {
		if object.GetDeletionTimestamp() != nil {
			err = errors.Join(err, fmt.Errorf("%s is still being deleted: %s", t.key(object.GetName()), fmt.Sprint(condition.Of(object))))
		}
	}
	distinct := map[string]bool{}
	for _, address := range addresses.Items {
		distinct[address.Spec.Address] = true
	}
	n := len(t.workers)
	if got, want := []int{len(entries), len(machines.Items), len(claims.Items), len(addresses.Items), len(distinct)}, []int{len(t.disks), n, n, n, n}; err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("%s has %v disks, machines, claims, addresses and distinct addresses, not %v", t.Name, got, want)
	}
	return err
}

// noLeak names a guest, disk or upload that is neither asked for nor someone else's.
func (v *view) noLeak() (err error) {
	var strangers map[int]bool
	v.operate(func() { strangers = maps.Clone(v.strangers) })
	for vmid, vm := range v.site.Guests {
		if !v.accounted[vmid] && !strangers[vmid] {
			err = errors.Join(err, fmt.Errorf("leaked: VM %+v", vm))
		}
	}
	for _, at := range v.site.Volumes {
		owner, used := v.site.Guests[at.Owner], false
		for key, drive := range owner.Config {
			id, _, _ := strings.Cut(drive, ",")
			used = used || id == at.ID && !strings.HasPrefix(key, "unused") && (at.Host == "" || at.Host == owner.Host)
		}
		if !used && !strangers[at.Owner] {
			err = errors.Join(err, fmt.Errorf("leaked: %s on %q", at.ID, at.Host))
		}
	}
	return err
}
