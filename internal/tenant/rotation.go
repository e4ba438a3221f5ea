package tenant

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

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
			Owns:   func(user proxmox.User) bool { return s.Stamp(Kind, "", t.Name).In(user.Comment) },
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

func rotationChanged() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.(*v1alpha1.ProxmoxSite).Spec.TokenRotation != e.ObjectNew.(*v1alpha1.ProxmoxSite).Spec.TokenRotation
	}}
}
