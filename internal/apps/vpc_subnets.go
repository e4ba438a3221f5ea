package apps

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/network"
	"moorage.dev/moorage/internal/tenant"
)

// vlansAnnotation repeats the subnets' VLANs on the VPC, as JSON. A restore may bring a VPC back ahead of its
// ProxmoxNetworks, and those made afresh then ask for the VLANs that the guests are on. The zone has the last word.
const vlansAnnotation = "moorage.dev/vlans"

// addressing gives the router the subnet's first address and guests, by default, its middle half.
func addressing(subnet appsv1.Subnet) v1alpha1.Addressing {
	cidr := cidrOf(subnet)
	base, size := binary.BigEndian.Uint32(cidr.Addr().AsSlice()), uint32(1)<<(32-cidr.Bits())
	at := func(offset uint32) string {
		return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, base+offset))).String()
	}
	return v1alpha1.Addressing{
		Addresses: []string{cmp.Or(subnet.Proxmox.VMRange, at(size/4)+"-"+at(size/4*3-1))},
		Prefix:    int32(cidr.Bits()), Gateway: at(1),
	}
}

// cidrOf is not valid for an overlay that has none. The schema has checked any other.
func cidrOf(subnet appsv1.Subnet) netip.Prefix {
	cidr, _ := netip.ParsePrefix(subnet.CIDR)
	return cidr
}

func subnetNamed(vpc *appsv1.VirtualPrivateCloud, name string) *appsv1.Subnet {
	if i := slices.IndexFunc(vpc.Spec.Subnets, func(subnet appsv1.Subnet) bool { return subnet.Name == name }); i >= 0 {
		return &vpc.Spec.Subnets[i]
	}
	return nil
}

// wants reports whether the VPC still asks for a network. One in another zone, or with another CIDR, replaces it.
func (s *vpcState) wants(n *v1alpha1.ProxmoxNetwork) bool {
	subnet := subnetNamed(s.vpc, n.Spec.Subnet)
	return !deleting(s.vpc) && !deleting(n) && subnet != nil && subnet.Proxmox != nil &&
		cidrOf(*subnet) == n.Router().Masked() && cmp.Or(subnet.Proxmox.Zone, n.Spec.Zone) == n.Spec.Zone
}

func (r *VPCReconciler) keepSubnets(ctx context.Context, s *vpcState) error {
	var problems []error
	for _, subnet := range s.vpc.Spec.Subnets {
		if subnet.Proxmox == nil {
			continue
		}
		if err := r.keepSubnet(ctx, s, subnet); err != nil {
			problems = append(problems, fmt.Errorf("subnet %s: %w", subnet.Name, err))
		}
	}
	return worst(problems...)
}

func (r *VPCReconciler) keepSubnet(ctx context.Context, s *vpcState, subnet appsv1.Subnet) error {
	n := s.networks[subnet.Name]
	if n == nil {
		return r.createNetwork(ctx, s, subnet)
	}
	if !s.wants(n) {
		return condition.Waiting("Replacing", "waiting for its old VLAN to be given back")
	}
	var owned error
	err := condition.Save(ctx, r.Client, n, func() {
		n.Spec.Addressing = addressing(subnet)
		owned = controllerutil.SetControllerReference(s.vpc, n, r.Client.Scheme())
	})
	return cmp.Or(err, owned, needs(n))
}

func (r *VPCReconciler) createNetwork(ctx context.Context, s *vpcState, subnet appsv1.Subnet) error {
	if err := checkSubnetName(ctx, r.Client, s.vpc, subnet.Name); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.networks)) {
		if other := s.networks[name].Router().Masked(); other.Overlaps(cidrOf(subnet)) {
			return condition.Blocked("Overlap", "%s overlaps %s of subnet %s; remove it, and add one with another cidr", subnet.CIDR, other, name)
		}
	}
	zone, err := r.chooseZone(ctx, s, subnet.Proxmox.Zone)
	if err != nil {
		return err
	}
	n := &v1alpha1.ProxmoxNetwork{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.vpc.Namespace, Name: v1alpha1.SubnetNetwork(s.vpc.Name, subnet.Name),
			Labels: map[string]string{v1alpha1.VPCLabel: s.vpc.Name}, Finalizers: []string{v1alpha1.Finalizer},
		},
		Spec: v1alpha1.ProxmoxNetworkSpec{
			Zone: zone, VPC: s.vpc.Name, Subnet: subnet.Name, VLAN: notedVLANs(s.vpc)[subnet.Name],
			NetworkSettings: v1alpha1.NetworkSettings{Addressing: addressing(subnet)},
		},
	}
	if err := controllerutil.SetControllerReference(s.vpc, n, r.Client.Scheme()); err != nil {
		return err
	}
	if err := r.createWithinQuota(ctx, n); err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	s.networks[subnet.Name] = n
	return pending(n)
}

// createWithinQuota lets no network beyond the quota ask for a noted VLAN. The zone keeps one that is asked for from
// everybody else, and the tenant can write the note.
func (r *VPCReconciler) createWithinQuota(ctx context.Context, n *v1alpha1.ProxmoxNetwork) error {
	t, err := tenant.Of(ctx, r.Client, n.Namespace)
	if err != nil {
		return err
	}
	if quota := t.Spec.Quota.Subnets; quota != nil && n.Spec.VLAN != 0 {
		r.counting.Lock()
		defer r.counting.Unlock()
		var subnets v1alpha1.ProxmoxNetworkList
		if err := r.APIReader.List(ctx, &subnets, client.InNamespace(n.Namespace), client.HasLabels{v1alpha1.VPCLabel}); err != nil {
			return err
		}
		if len(subnets.Items) >= int(*quota) {
			n.Spec.VLAN = 0
		}
	}
	return r.Client.Create(ctx, n)
}

// chooseZone checks the zone that a subnet names, or finds the only one that has VLANs for the namespace.
func (r *VPCReconciler) chooseZone(ctx context.Context, s *vpcState, name string) (string, error) {
	t, err := tenant.Of(ctx, r.Client, s.vpc.Namespace)
	if err != nil {
		return "", err
	}
	if deleting(t) {
		return "", condition.Blocked("NoTenant", "ProxmoxTenant %s is being deleted, and gets no more VLANs", t.Name)
	}
	namespace := &corev1.Namespace{}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: s.vpc.Namespace}, namespace); err != nil {
		return "", err
	}
	if zone := s.zone(name); zone != nil {
		return name, network.Admits(zone, t, namespace.Labels)
	}
	var usable []string
	for i := range s.zones {
		zone := &s.zones[i]
		if !deleting(zone) && len(zone.Spec.VLANRanges)+len(zone.Spec.StaticAssignments) > 0 && network.Admits(zone, t, namespace.Labels) == nil {
			usable = append(usable, zone.Name)
		}
	}
	switch {
	case len(usable) == 0:
		return "", condition.Blocked("ZoneNotFound", "no zone has VLANs for this namespace; ask the operator for a ProxmoxNetworkZone with vlanRanges")
	case name != "":
		return "", condition.Blocked("ZoneNotFound", "there is no zone %s; set proxmox.zone to one of: %s", name, condition.List(usable))
	case len(usable) > 1:
		return "", condition.Blocked("ZoneAmbiguous", "there are several zones; set proxmox.zone to one of: %s", condition.List(usable))
	}
	return usable[0], nil
}

// removeSubnets deletes a network only once gateways alone are on it, so that until then it can be put back unharmed.
func (r *VPCReconciler) removeSubnets(ctx context.Context, s *vpcState) error {
	unwanted := slices.DeleteFunc(slices.Collect(maps.Values(s.networks)), s.wants)
	if len(unwanted) == 0 {
		return nil
	}
	slices.SortFunc(unwanted, func(a, b *v1alpha1.ProxmoxNetwork) int { return cmp.Compare(a.Name, b.Name) })
	var machines v1alpha1.ProxmoxMachineList
	if err := r.APIReader.List(ctx, &machines, client.InNamespace(s.vpc.Namespace)); err != nil {
		return err
	}
	others := slices.DeleteFunc(machines.Items, func(m v1alpha1.ProxmoxMachine) bool { return m.Labels[v1alpha1.GatewayLabel] == s.vpc.Name })
	var problems []error
	for _, n := range unwanted {
		if guests := network.Guests(others, client.ObjectKeyFromObject(n)); len(guests) > 0 {
			problems = append(problems, network.InUse(n, guests))
			continue
		}
		leaving := condition.Waiting("Deleting", "giving back the VLAN of subnet %s", n.Spec.Subnet)
		problems = append(problems, remove(ctx, r.Client, n), leaving)
		if deleting(n) {
			problems = append(problems, blocking(needs(n)))
		}
	}
	return worst(problems...)
}

// notedVLANs ignores a note that makes no sense.
func notedVLANs(vpc *appsv1.VirtualPrivateCloud) map[string]int32 {
	vlans := map[string]int32{}
	if json.Unmarshal([]byte(vpc.Annotations[vlansAnnotation]), &vlans) != nil {
		return nil
	}
	maps.DeleteFunc(vlans, func(_ string, vlan int32) bool { return vlan < 1 || vlan > 4094 })
	return vlans
}

func (r *VPCReconciler) noteVLANs(ctx context.Context, s *vpcState) error {
	noted, vlans := notedVLANs(s.vpc), map[string]int32{}
	for _, subnet := range s.vpc.Spec.Subnets {
		vlan := noted[subnet.Name]
		if n := s.networks[subnet.Name]; n != nil {
			vlan = cmp.Or(n.Status.VLAN, vlan)
		}
		if vlan != 0 {
			vlans[subnet.Name] = vlan
		}
	}
	if maps.Equal(noted, vlans) {
		return nil
	}
	text, err := json.Marshal(vlans)
	if err != nil {
		return err
	}
	return condition.Save(ctx, r.Client, s.vpc, func() { metav1.SetMetaDataAnnotation(&s.vpc.ObjectMeta, vlansAnnotation, string(text)) })
}
