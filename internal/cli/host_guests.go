package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/machine"
	"moorage.dev/moorage/internal/progress"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/volume"
)

// hostGuest is something that is still on a host under maintenance.
type hostGuest struct {
	// Kind is machine, gateway, instance, volume or snapshot, or else template, vm or container.
	Kind string `json:"kind"`
	// Tenant is empty for what Moorage does not move.
	Tenant  string `json:"tenant,omitempty"`
	Name    string `json:"name"`
	VMID    int    `json:"vmid"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Leaving is set while it is expected to go by itself.
	Leaving bool `json:"leaving"`
}

func (g hostGuest) because(problem *condition.Problem) hostGuest {
	g.Reason, g.Message, g.Leaving = problem.Reason, problem.Message, problem.Progress
	return g
}

var pausedProblem = condition.Blocked("Paused", "it or its cluster is paused, so Moorage does not touch it")

// awaitGuests shows the host's guests until none is leaving, and then prints and returns what is left.
func (m *maintenance) awaitGuests(ctx context.Context) ([]hostGuest, error) {
	s, err := site.NewRegistry(m.c).Open(ctx, m.object.Name)
	if err != nil {
		return nil, err
	}
	inventory, err := s.Inventory(ctx)
	if err != nil {
		return nil, site.Explain(err)
	}
	var left []hostGuest
	display, shown := progress.New(m.errOut), map[string]progress.Item{}
	waited := poll(ctx, m.timeout, func() (done bool, err error) {
		if left, err = m.ownGuests(ctx, inventory); err != nil {
			return false, err
		}
		display.Show(guestItems(shown, left)...)
		return !slices.ContainsFunc(left, func(g hostGuest) bool { return g.Leaving }), nil
	})
	display.Close()
	if errors.Is(waited, errTimedOut) {
		waited = fmt.Errorf("%w; Moorage carries on, and the same command waits again", waited)
	} else if waited != nil {
		return nil, waited
	}
	if inventory, err = s.InventoryWithin(ctx, 0); err != nil {
		return nil, site.Explain(err)
	}
	left = append(left, m.otherGuests(inventory, left)...)
	return left, cmp.Or(m.printGuests(left), waited)
}

// guestItems shows what has left as done.
func guestItems(shown map[string]progress.Item, guests []hostGuest) (items []progress.Item) {
	for name := range shown {
		shown[name] = progress.Item{Name: name, State: progress.Done, Detail: "has left"}
	}
	for _, g := range guests {
		item := progress.Item{Name: g.Kind + " " + g.Tenant + "/" + g.Name, State: progress.Blocked, Detail: g.Message}
		if g.Leaving {
			item.State = progress.Working
		}
		shown[item.Name] = item
	}
	for _, name := range slices.Sorted(maps.Keys(shown)) {
		items = append(items, shown[name])
	}
	return items
}

// ownGuests reads the objects alone. The inventory is only for what storages are shared.
func (m *maintenance) ownGuests(ctx context.Context, inventory *site.Inventory) ([]hostGuest, error) {
	var tenants v1alpha1.ProxmoxTenantList
	var machines v1alpha1.ProxmoxMachineList
	var clusters clusterv1.ClusterList
	for _, list := range []client.ObjectList{&tenants, &machines, &clusters} {
		if err := m.c.List(ctx, list); err != nil {
			return nil, err
		}
	}
	entries, err := volume.List(ctx, m.c)
	if err != nil {
		return nil, err
	}
	onSite, paused := map[string]bool{}, map[client.ObjectKey]bool{}
	for i := range tenants.Items {
		onSite[tenants.Items[i].Name] = tenants.Items[i].Spec.Site == m.object.Name
	}
	for i := range clusters.Items {
		paused[client.ObjectKeyFromObject(&clusters.Items[i])] = annotations.IsPaused(&clusters.Items[i], &clusters.Items[i])
	}
	guests, byID := []hostGuest{}, map[string]*v1alpha1.ProxmoxMachine{}
	for i := range machines.Items {
		if one := &machines.Items[i]; onSite[one.Namespace] && one.Spec.Placement != nil && one.Spec.Placement.Host == m.host {
			if problem := m.whyMachineStays(one); problem != nil {
				byID[one.Spec.ID] = one
				name := cmp.Or(one.Annotations[v1alpha1.RemainsAnnotation], one.Name)
				guests = append(guests, hostGuest{Kind: machineRole(one), Tenant: one.Namespace, Name: name, VMID: int(one.Spec.Placement.VMID)}.because(problem))
			}
		}
	}
	for _, e := range entries {
		holder := e.Ledger().Holder
		if !onSite[e.GetNamespace()] || holder == nil {
			continue
		}
		var worker *v1alpha1.ProxmoxMachine
		if a := volume.AttachmentOf(e); a != nil {
			worker = byID[a.Node]
		}
		problem := m.whyDiskStays(e, worker, inventory)
		if problem == nil {
			continue
		}
		if annotations.HasPaused(e) || paused[client.ObjectKey{Namespace: e.GetNamespace(), Name: e.Ledger().Cluster}] {
			problem = pausedProblem
		}
		kind := map[string]string{volume.Kind: "volume", volume.SnapshotKind: "snapshot"}[volume.KindOf(e)]
		guests = append(guests, hostGuest{Kind: kind, Tenant: e.GetNamespace(), Name: e.GetName(), VMID: int(holder.VMID)}.because(problem))
	}
	return guests, nil
}

func machineRole(one *v1alpha1.ProxmoxMachine) string {
	switch {
	case one.Spec.Replica() != nil:
		return "instance"
	case one.Labels[v1alpha1.GatewayLabel] != "":
		return "gateway"
	}
	return "machine"
}

// whyMachineStays returns nil for a machine that has no VM to move.
func (m *maintenance) whyMachineStays(one *v1alpha1.ProxmoxMachine) *condition.Problem {
	ready, fenced := condition.Of(one), m.object.Fences(m.host)
	evacuation := evacuationOf(one)
	switch {
	case meta.IsStatusConditionTrue(one.Status.Conditions, clusterv1.PausedCondition):
		return pausedProblem
	case ready != nil && ready.Reason == v1alpha1.GuestGoneReason:
		return nil
	case one.Retired() && len(one.Spec.Replica().Kept()) > 0:
		return condition.Blocked("DisksKept", "it only holds an instance's kept disks, and does not run; Moorage follows it if you migrate it")
	case !one.DeletionTimestamp.IsZero():
		// What it showed before its deletion is no reason to stop waiting.
		stuck := ready != nil && !ready.Progress && (machine.IsRemains(one) || one.Spec.Replica() != nil || !fenced && condition.BlockedAsIs(one))
		if stuck && (fenced || ready.Reason != v1alpha1.HostFencedReason) {
			return ready
		}
		return condition.Waiting("Deleting", "being deleted")
	case one.Spec.ProviderID == "" && evacuation == nil && ready != nil:
		return ready
	case evacuation == nil, fenced && evacuation.Reason == "HostUnreachable":
		return condition.Waiting("Pending", "not looked at yet")
	}
	return evacuation
}

// whyDiskStays returns nil for a disk that does not depend on the host. worker is its machine, if that is on the host.
func (m *maintenance) whyDiskStays(e volume.Entry, worker *v1alpha1.ProxmoxMachine, inventory *site.Inventory) *condition.Problem {
	holder := e.Ledger().Holder
	shared := slices.ContainsFunc(inventory.HostNames(), func(host string) bool { return inventory.Hosts[host].Storages[proxmox.DiskStorage(holder.Disk)].Shared })
	stuck := worker != nil && !machine.IsRemains(worker) && !m.whyMachineStays(worker).Progress
	if worker != nil && shared && m.object.Fences(m.host) {
		if stuck {
			return condition.Blocked("InUse", "machine %s keeps it until its cluster asks for it elsewhere", worker.Name)
		}
		if ready := condition.Of(e); ready != nil && (ready.Reason == volume.CannotRenameReason || ready.Reason == volume.NoStorageReason) {
			return ready
		}
		return condition.Waiting("Detaching", "being taken from its machine%s", detailOf(e, v1alpha1.AttachmentCondition))
	}
	switch evacuation := evacuationOf(e); {
	case holder.Host != m.host:
		return nil
	case !e.Ledger().Made() || e.GetDeletionTimestamp() != nil:
		return cmp.Or(condition.Of(e), condition.Waiting("Deleting", "being deleted"))
	case evacuation == nil:
		return condition.Waiting("Pending", "waiting for its turn to move")
	case stuck && evacuation.Reason == volume.WaitingForDetachReason:
		return condition.Blocked("InUse", "the disk is host-local, and machine %s has it", worker.Name)
	default:
		return evacuation
	}
}

func evacuationOf(object condition.Object) *condition.Problem {
	state := meta.FindStatusCondition(object.GetConditions(), v1alpha1.EvacuatedCondition)
	if state == nil {
		return nil
	}
	return &condition.Problem{Reason: state.Reason, Message: state.Message, Progress: state.Status == metav1.ConditionUnknown}
}

func detailOf(object condition.Object, conditionType string) string {
	if state := meta.FindStatusCondition(object.GetConditions(), conditionType); state != nil && state.Message != "" {
		return ": " + state.Message
	}
	return ""
}

// otherGuests lists what Proxmox has on the host besides Moorage's own.
func (m *maintenance) otherGuests(inventory *site.Inventory, own []hostGuest) (others []hostGuest) {
	for _, vmid := range slices.Sorted(maps.Keys(inventory.Guests)) {
		listed := inventory.Guests[vmid]
		if listed.Host != m.host || slices.ContainsFunc(own, func(g hostGuest) bool { return g.VMID == vmid }) {
			continue
		}
		g, problem := hostGuest{Kind: "vm", Name: listed.Name, VMID: vmid}, condition.Blocked("NotManaged", "no machine or volume names it, so Moorage does not move it")
		if listed.Template {
			g.Kind, problem = "template", condition.Blocked("Template", "a template does not run, and stays")
		} else if listed.Container {
			g.Kind = "container"
		}
		others = append(others, g.because(problem))
	}
	return others
}

func (m *maintenance) printGuests(guests []hostGuest) error {
	if m.output != "" {
		return printData(m.out, m.output, struct {
			Site string      `json:"site"`
			Host string      `json:"host"`
			Left []hostGuest `json:"left"`
		}{m.object.Name, m.host, guests})
	}
	if len(guests) == 0 {
		return nil
	}
	rows := [][]string{{"LEFT", "TENANT", "NAME", "VMID", "WHY"}}
	for _, g := range guests {
		rows = append(rows, []string{g.Kind, g.Tenant, g.Name, strconv.Itoa(g.VMID), g.Message})
	}
	return m.printRows(rows)
}
