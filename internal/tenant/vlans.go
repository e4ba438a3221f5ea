package tenant

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// SyncVLANs lets a tenant's token use the VLANs that zones have confirmed for it, and none that it is not granted.
// It costs three reads, and a write for each change. live must be no cache.
func SyncVLANs(ctx context.Context, live client.Reader, sites *site.Registry, name string) error {
	defer lockRights(name)()
	t := &v1alpha1.ProxmoxTenant{}
	if err := live.Get(ctx, client.ObjectKey{Name: name}, t); err != nil {
		return client.IgnoreNotFound(err) // Its user went before it did.
	}
	if t.Spec.Existing != nil {
		if zoned, err := zonedNetworks(ctx, live, t); err != nil || len(zoned) == 0 {
			return err
		}
		return TakesZones(t)
	}
	s, err := openIfMade(ctx, live, sites, t)
	if s == nil {
		return err
	}
	// Listings leave out what the token may not see, which must not pass for revoked.
	if err := site.CheckRights(ctx, s.Operator, site.OperatorRights(s.Object.Spec.Templates)); err != nil {
		return err
	}
	a := &access{site: s, tenant: t}
	if a.user, err = find(ctx, s.Operator.Users, func(u proxmox.User) bool { return u.ID == userID(name) }); err != nil {
		return err
	}
	acls, zoned, err := readRights(ctx, live, s, t)
	if err != nil {
		return err
	}
	if a.ownsUser() {
		if err := site.Take(ctx, revocations(s.Operator, acls, name, rights(s, t, zoned))); err != nil {
			return err
		}
	}
	if len(zoned) == 0 {
		return nil
	}
	token, err := site.ReadToken(ctx, live, tokenSecret(name))
	if err != nil && condition.From(err).Reason != site.NoTokenReason {
		return err
	}
	if !a.ownsUser() || !slices.Contains(a.user.Family(tokenName), token.ID()) {
		return condition.Waiting("WaitingForTenant", "waiting for ProxmoxTenant %s to get its token", name).Polled()
	}
	return site.Take(ctx, site.GrantSteps(s.Operator, acls, token.ID(), networkRights(zoned)))
}

// VLANHolders names, for each VLAN of a bridge, the tenants that Proxmox lets use it. One that is not among tenants,
// such as another installation's, goes by its user's id.
func VLANHolders(ctx context.Context, s *site.Site, bridge string, tenants []string) (map[int32][]string, error) {
	acls, err := s.Operator.ACLs(ctx)
	if err != nil {
		return nil, err
	}
	holders := map[int32][]string{}
	for _, acl := range acls {
		tag, onBridge := strings.CutPrefix(acl.Path, site.BridgesPath+"/"+bridge+"/")
		vlan, err := strconv.ParseInt(tag, 10, 32)
		if !onBridge || err != nil || !strings.HasPrefix(acl.Holder, userPrefix) {
			continue
		}
		holder := proxmox.UserOf(acl.Holder)
		if i := slices.IndexFunc(tenants, func(name string) bool { return userID(name) == holder }); i >= 0 {
			holder = tenants[i]
		}
		holders[int32(vlan)] = append(holders[int32(vlan)], holder)
	}
	return holders, nil
}
