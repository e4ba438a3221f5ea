package tenant

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// CheckClashes refuses a grant that shares VMIDs or a pool with the site's templates or with a tenant that had them first.
func CheckClashes(t *v1alpha1.ProxmoxTenant, templates v1alpha1.SiteTemplates, tenants []v1alpha1.ProxmoxTenant) error {
	check := func(owner string, vmids v1alpha1.VMIDRange, pool string) error {
		if t.Spec.VMIDs.First <= vmids.Last && vmids.First <= t.Spec.VMIDs.Last {
			return condition.Blocked("VMIDOverlap", "VMIDs %d-%d overlap %d-%d of %s; choose another range in spec.vmids",
				t.Spec.VMIDs.First, t.Spec.VMIDs.Last, vmids.First, vmids.Last, owner).Polled()
		}
		if t.Spec.Pool == pool {
			return condition.Blocked("NameTaken", "pool %s belongs to %s; delete this tenant and make it again with another spec.pool", pool, owner).Polled()
		}
		return nil
	}
	for i := range tenants {
		other := &tenants[i]
		if other.Spec.Site != t.Spec.Site || other.Name == t.Name {
			continue
		}
		if err := checkShared(t, other); err != nil {
			return err
		}
		vmids, pool := other.Status.VMIDs, ""
		if older(other, t) {
			vmids, pool = cmp.Or(vmids, other.Spec.VMIDs), other.Spec.Pool
		}
		if t.Status.VMIDs == t.Spec.VMIDs {
			vmids = v1alpha1.VMIDRange{}
		}
		if err := check("tenant "+other.Name, vmids, pool); err != nil {
			return err
		}
	}
	if t.Spec.Existing != nil && t.Spec.Existing.SeedStorage == templates.ImportStorage {
		return condition.Blocked("NameTaken", "storage %s takes the site's images; name another in spec.existing.seedStorage", templates.ImportStorage).Polled()
	}
	return check("the site's templates", templates.VMIDs, templates.Pool)
}

func older(a, b *v1alpha1.ProxmoxTenant) bool {
	if a.CreationTimestamp.Equal(&b.CreationTimestamp) {
		return a.Name < b.Name
	}
	return b.CreationTimestamp.IsZero() || a.CreationTimestamp.Before(&b.CreationTimestamp)
}

// checkShared refuses another tenant's token or seed storage, with which a tenant could read the other's bootstrap data.
// What Moorage made for a tenant is that one's, however young it is.
func checkShared(t, other *v1alpha1.ProxmoxTenant) error {
	switch {
	case t.Spec.Existing == nil, other.Spec.Existing != nil && other.Status.TokenID == "" && (t.Status.TokenID != "" || older(t, other)):
	case seedStorageOf(t) == seedStorageOf(other):
		return condition.Blocked("NameTaken", "storage %s takes the seeds of tenant %s; name another in spec.existing.seedStorage", seedStorageOf(t), other.Name).Polled()
	case TokenSecret(t) == TokenSecret(other):
		return condition.Blocked("NameTaken", "Secret %s has the token of tenant %s; name another in spec.existing.tokenSecret", TokenSecret(t), other.Name).Polled()
	}
	return nil
}

// checkVLANs refuses a grant of a VLAN that a zone has given out. The zone makes the opposite check after it saves a
// VLAN, so at least one of the two sees the other.
func checkVLANs(ctx context.Context, live client.Reader, t *v1alpha1.ProxmoxTenant) error {
	var zones v1alpha1.ProxmoxNetworkZoneList
	if err := live.List(ctx, &zones); err != nil {
		return err
	}
	bridges := map[string]string{}
	for _, zone := range zones.Items {
		if zone.Spec.Site == t.Spec.Site {
			bridges[zone.Name] = zone.Spec.Bridge
		}
	}
	if len(bridges) == 0 {
		return nil
	}
	var networks v1alpha1.ProxmoxNetworkList
	if err := live.List(ctx, &networks); err != nil {
		return err
	}
	for _, own := range t.Spec.Networks {
		for _, other := range networks.Items {
			// A named network that waits for this very grant to go does not count.
			holds := other.Status.VLAN == own.VLAN || other.Spec.VLAN == own.VLAN && other.Spec.VPC != ""
			if own.VLAN != 0 && holds && bridges[other.Spec.Zone] == own.Bridge {
				return condition.Blocked("VLANTaken", "network %s: zone %s has given VLAN %d to %s in namespace %s; choose another vlan in spec.networks",
					own.Name, other.Spec.Zone, own.VLAN, other.Describe(), other.Namespace).Polled()
			}
		}
	}
	return nil
}
