package site

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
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
