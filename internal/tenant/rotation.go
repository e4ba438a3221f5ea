package tenant

import (
	"context"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

func rotation(c client.Client, live client.Reader, s *site.Site, issuer *proxmox.Client, tenant string) site.Rotation {
	return site.Rotation{
		Site: s, Client: c, Reader: live, Secret: tokenSecret(tenant),
		Issuer: func(context.Context) (*proxmox.Client, error) { return issuer, nil },
		Owns:   func(user proxmox.User) bool { return s.Stamp(Kind, "", tenant).In(user.Comment) },
	}
}

// rotate advances the rotation of a tenant's token, and says when it is next due. It does not wait for the grant to
// be sound, since a token may leak at any time.
func (r *Reconciler) rotate(ctx context.Context, t *v1alpha1.ProxmoxTenant) (again time.Duration) {
	s, err := r.Sites.Open(ctx, t.Spec.Site)
	if err != nil {
		return 0 // Ready says why.
	}
	if t.Spec.Existing == nil {
		unlock := lockRights(t.Name)
		again, err = rotation(r.Client, r.APIReader, s, s.Operator, t.Name).Advance(ctx)
		unlock()
		if err == nil || condition.From(err).Reason != site.NoTokenReason {
			site.ReportRotation(ctx, t, err)
		}
	}
	if token, err := s.CurrentToken(ctx, r.APIReader, TokenSecret(t)); err == nil && t.Status.TokenID != "" {
		t.Status.TokenID = token.ID()
	}
	return again
}

func rotationChanged() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.(*v1alpha1.ProxmoxSite).Spec.TokenRotation != e.ObjectNew.(*v1alpha1.ProxmoxSite).Spec.TokenRotation
	}}
}

// Fence shuts every other holder of a site's tokens out of Proxmox: it replaces them all, with no overlap. It needs no
// controller, and none of the stored tokens need work. Tokens that Moorage did not issue are left, and named in the error.
func Fence(ctx context.Context, live client.Client, s *site.Site, admin proxmox.Token) error {
	// The operator's token goes first, or its holder would issue the tenants' anew.
	rotations, given, err := s.Rotations(ctx, live, func(context.Context) (proxmox.Token, error) { return admin, nil })
	if err != nil {
		return err
	}
	var tenants v1alpha1.ProxmoxTenantList
	if err := live.List(ctx, &tenants); err != nil {
		return err
	}
	users, err := s.As(admin).Users(ctx)
	if err != nil {
		return err
	}
	var unknown []string
	for _, user := range users {
		name, made := MadeFor(s, user)
		if !made {
			continue
		}
		switch _, err := site.ReadToken(ctx, live, tokenSecret(name)); {
		case err == nil:
			rotations = append(rotations, rotation(live, live, s, s.As(admin), name))
		case condition.From(err).Reason == site.NoTokenReason:
			unknown = append(unknown, user.Family(tokenName)...)
		default:
			return err
		}
	}
	for _, r := range rotations {
		if err := site.RequestRotation(ctx, live, r.Secret, true); err != nil {
			return err
		}
		if err := r.Complete(ctx, func(string) {}); err != nil {
			return err
		}
	}
	for _, id := range unknown {
		if err := site.RevokeStep(s.As(admin), id).Do(ctx); err != nil && !proxmox.Is(err, proxmox.NotFound) {
			return err
		}
	}
	for _, t := range tenants.Items {
		if t.Spec.Site == s.Object.Name && t.Spec.Existing != nil {
			given = append(given, "that of tenant "+t.Name)
		}
	}
	if given != nil {
		return fmt.Errorf("these tokens are not of Moorage's making, and are yours to replace: %s", condition.List(given))
	}
	return nil
}

// MadeFor names the tenant that this installation made a user for.
func MadeFor(s *site.Site, user proxmox.User) (tenant string, made bool) {
	tenant, made = stampedName(s, user.Comment)
	return tenant, made && user.ID == userID(tenant)
}

// stampedName reads a tenant's name from this installation's stamp on a pool or a user.
func stampedName(s *site.Site, comment string) (string, bool) {
	for line := range strings.Lines(comment) {
		if name, ok := strings.CutPrefix(strings.TrimSpace(line), s.Stamp(Kind, "", "").String()); ok {
			return name, true
		}
	}
	return "", false
}
