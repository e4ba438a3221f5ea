package machine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/site"
)

// noIPv4 is the dummy address of RFC 7600. Proxmox filters a NIC's ARP only if its set has some IPv4 address.
const noIPv4 = "192.0.0.8"

// watchFilters wakes the machines whose filter a floating address or a grant may change.
func (r *Reconciler) watchFilters(b *ctrl.Builder) *ctrl.Builder {
	return b.
		Watches(&v1alpha1.ProxmoxTenant{}, r.machines(client.Object.GetName, func(m *v1alpha1.ProxmoxMachine) bool { return m.Spec.ProviderID != "" }),
			builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&ipamv1.IPAddressClaim{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, claim client.Object) []ctrl.Request {
			if _, own := claim.GetLabels()[machineLabel]; own {
				return nil // A machine's own address never moves.
			}
			return condition.Requests(ctx, r.Client, &v1alpha1.ProxmoxMachineList{}, func(m *v1alpha1.ProxmoxMachine) bool {
				return filterOf(m) != nil && floatsOn(claim.GetLabels(), m)
			}, client.InNamespace(claim.GetNamespace()))
		}))
}

func filterOf(m *v1alpha1.ProxmoxMachine) *metav1.Condition {
	return meta.FindStatusCondition(m.Status.Conditions, v1alpha1.AddressFilterCondition)
}

// refilter keeps a started machine's filter up to date. A failure is in its own condition, since the VM runs on.
func (p *pass) refilter(ctx context.Context, infra *v1alpha1.ProxmoxCluster) {
	nics, err := p.planNICs()
	if filterOf(p.machine) == nil && !slices.ContainsFunc(nics, nic.filtered) {
		return
	}
	if err == nil {
		err = p.readLeases(ctx, nics)
	}
	if err == nil {
		err = p.filter(ctx, p.guest(), nics, infra)
	}
	if err != nil {
		condition.Set(p.machine, v1alpha1.AddressFilterCondition, site.Explain(err))
		p.lookAgain = site.PollInterval
	}
}

func (n nic) filtered() bool { return n.network.AddressFilter }

// filter holds a VM to its addresses. The condition says what was last set, so that no change costs no call.
func (p *pass) filter(ctx context.Context, g *guest.Guest, nics []nic, infra *v1alpha1.ProxmoxCluster) error {
	wanted, err := p.planFilter(ctx, nics, infra)
	if err != nil {
		return err
	}
	last, message := filterOf(p.machine), describeFilter(wanted)
	// Before its first start, the VM may be another clone than the one that the condition speaks of.
	if last == nil && len(wanted) == 0 || last != nil && last.Message == message && p.machine.Spec.ProviderID != "" {
		return nil
	}
	if err := g.Restrict(ctx, wanted); err != nil {
		return err
	}
	conditions := &p.machine.Status.Conditions
	if len(wanted) == 0 {
		meta.RemoveStatusCondition(conditions, v1alpha1.AddressFilterCondition)
		return nil
	}
	meta.SetStatusCondition(conditions, metav1.Condition{
		Type: v1alpha1.AddressFilterCondition, Status: metav1.ConditionTrue, Reason: "Filtered", Message: message, ObservedGeneration: p.machine.Generation,
	})
	return nil
}

func (p *pass) planFilter(ctx context.Context, nics []nic, infra *v1alpha1.ProxmoxCluster) (guest.Filter, error) {
	filter := guest.Filter{}
	for i, n := range nics {
		for _, name := range n.Trunks {
			if trunk, _ := p.grant.Network(name); n.filtered() || trunk.AddressFilter { // planNIC has found it.
				return nil, invalid("net%d: an address filter does not see a trunk's traffic; give network %s a NIC of its own", i, name)
			}
		}
		if !n.filtered() {
			continue
		}
		addresses, err := p.floating(ctx, n.network, infra)
		if err != nil {
			return nil, err
		}
		for _, l := range n.leases {
			addresses = append(addresses, l.address.Addr())
		}
		if !slices.ContainsFunc(addresses, netip.Addr.Is4) {
			addresses = append(addresses, netip.MustParseAddr(noIPv4))
		}
		slices.SortFunc(addresses, netip.Addr.Compare)
		key := fmt.Sprint("net", i)
		for _, address := range slices.Compact(addresses) {
			filter[key] = append(filter[key], address.String())
		}
	}
	return filter, nil
}

// describeFilter ends in a digest, because a long list is cut short.
func describeFilter(filter guest.Filter) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(filter)) {
		parts = append(parts, key+" may use "+condition.List(filter[key]))
	}
	sum := sha256.Sum256(fmt.Append(nil, filter))
	return fmt.Sprintf("%s (%x)", strings.Join(parts, "; "), sum[:8])
}
