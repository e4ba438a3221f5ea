package tenant

import (
	"context"
	"slices"
	"time"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// ensureToken issues a token unless the stored one works.
func (r *Reconciler) ensureToken(ctx context.Context, a *access) (*proxmox.Client, error) {
	name := a.tenant.Name
	user := proxmox.User{ID: userID(name)}
	if a.user != nil {
		user = *a.user
	}
	// A stale cache would revoke a token that was just issued.
	token, err := site.ReadToken(ctx, r.APIReader, tokenSecret(name))
	if err != nil && condition.From(err).Reason != site.NoTokenReason {
		return nil, err
	}
	if slices.Contains(user.Family(tokenName), token.ID()) {
		if _, err := a.site.As(token).Version(ctx); !proxmox.Is(err, proxmox.Unauthorized) {
			return a.site.As(token), err
		}
	}
	err = site.Take(ctx, site.TokenSteps(a.site.Operator, user, tokenName, func(ctx context.Context, issued proxmox.Token) error {
		token = issued
		return site.WriteToken(ctx, r.Client, tokenSecret(name), issued)
	}))
	return a.site.As(token), err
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
		again, err = site.Rotation{
			Site: s, Client: r.Client, Reader: r.APIReader, Secret: tokenSecret(t.Name),
			Issuer: func(context.Context) (*proxmox.Client, error) { return s.Operator, nil },
			Owns:   func(user proxmox.User) bool { return stampOf(s, t).In(user.Comment) },
		}.Advance(ctx)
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

// RevokeTokens removes every token of a user that Moorage made for a tenant. The tenant's controller issues a new one.
func RevokeTokens(ctx context.Context, s *site.Site, t *v1alpha1.ProxmoxTenant) error {
	if t.Spec.Existing != nil || !s.HasOperator() {
		return nil
	}
	a, err := readAccess(ctx, s, t)
	if err != nil || !a.ownsUser() {
		return err
	}
	for _, token := range a.user.Tokens {
		if err := s.Operator.DeleteToken(ctx, a.user.ID, token.Name); err != nil && !proxmox.Is(err, proxmox.NotFound) {
			return err
		}
	}
	return nil
}
