package site

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// The users of the site's own tokens. Installations share them, each with tokens of its own.
const (
	OperatorUser  = "moorage-operator@pve"
	InventoryUser = "moorage-inventory@pve"
	// UserComment marks them as made by setup. It is stored in Proxmox, so it can never change.
	UserComment = "Made by moorage setup"
)

// IsSiteUser reports whether a user is one of those that setup makes.
func IsSiteUser(id string) bool { return id == OperatorUser || id == InventoryUser }

// TokenSecrets names the Secrets with a site's own tokens.
func TokenSecrets(object *v1alpha1.ProxmoxSite) []string {
	names := slices.Compact([]string{object.Spec.OperatorTokenSecret, object.Spec.InventoryTokenSecret})
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// Rotations returns one for each of the site's own tokens that setup issued, and the ids of those that it did not. admin
// is needed because a token that could issue its own successor would let a thief do so too.
func (s *Site) Rotations(ctx context.Context, c client.Client, admin func(context.Context) (proxmox.Token, error)) (rotations []Rotation, given []string, err error) {
	for _, secret := range TokenSecrets(s.Object) {
		token, err := s.CurrentToken(ctx, c, secret)
		if err != nil {
			return nil, nil, err
		}
		if !IsSiteUser(proxmox.UserOf(token.ID())) {
			given = append(given, token.ID())
			continue
		}
		rotations = append(rotations, Rotation{
			Site: s, Client: c, Reader: c, Secret: secret,
			Owns: func(user proxmox.User) bool { return IsSiteUser(user.ID) },
			Issuer: func(ctx context.Context) (*proxmox.Client, error) {
				token, err := admin(ctx)
				return s.As(token), err
			},
		})
	}
	return rotations, given, nil
}

// rotate advances the rotation of the site's own tokens. The site's poll brings it back.
func (r *Reconciler) rotate(ctx context.Context, s *Site, object *v1alpha1.ProxmoxSite) {
	rotations, _, err := s.Rotations(ctx, r.Client, func(ctx context.Context) (proxmox.Token, error) {
		if secret := object.Spec.TokenRotation.AdminTokenSecret; secret != "" {
			return ReadToken(ctx, r.Client, secret)
		}
		return proxmox.Token{}, condition.Blocked("NeedsAdministrator", "that takes an administrator's token; run `moorage rotate site %s`, or set spec.tokenRotation.adminTokenSecret", object.Name)
	})
	for _, rotation := range rotations {
		_, problem := rotation.Advance(ctx)
		if err == nil || problem != nil && condition.From(err).Progress {
			err = problem
		}
	}
	if err != nil || len(rotations) > 0 {
		ReportRotation(ctx, object, err)
	}
}

// ReportRotation sets the condition TokenCurrent from what Advance returned.
func ReportRotation(ctx context.Context, object condition.Object, outcome error) {
	if apierrors.IsConflict(outcome) || errors.Is(outcome, context.Canceled) {
		return
	}
	outcome = Explain(outcome)
	if condition.Set(object, v1alpha1.TokenCurrentCondition, outcome) && outcome != nil && !condition.From(outcome).Progress {
		ctrl.LoggerFrom(ctx).Info("A token cannot be rotated", "message", outcome.Error())
	}
}
