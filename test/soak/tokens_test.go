package soak

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/test/lab"
)

// allowRotation lets Moorage replace the site's own tokens too.
func (w *world) allowRotation(s *v1alpha1.ProxmoxSite) {
	admin, err := proxmox.NewToken(w.Sim.AdminToken())
	require.NoError(w.T, err)
	s.Spec.TokenRotation = v1alpha1.TokenRotation{OverlapSeconds: 1, AdminTokenSecret: "admin-" + w.Name}
	require.NoError(w.T, site.WriteToken(w.T.Context(), w.Env.Client, s.Spec.TokenRotation.AdminTokenSecret, admin))
}

func (w *world) tokenSecrets() []string {
	secrets := []string{w.SecretOf(lab.OperatorToken), w.SecretOf(lab.InventoryToken)}
	for _, t := range w.tenants {
		secrets = append(secrets, tenant.TokenSecret(t.grant))
	}
	return secrets
}

// rotatedTokens has every token replaced, some without an overlap.
func rotatedTokens(r *run) effect {
	for _, secret := range r.tokenSecrets() {
		now := r.chance(50)
		r.note("rotate %s, at once: %t", secret, now)
		r.spend(secret)
		require.NoError(r.T, site.RequestRotation(r.T.Context(), r.Env.Client, secret, now))
	}
	return effect{ask: r.askForMore}
}

// spend returns the token in a Secret, which must have another before all counts as converged.
func (w *world) spend(secret string) proxmox.Token {
	token, err := site.ReadToken(w.T.Context(), w.Env.Client, secret)
	require.NoError(w.T, err)
	w.spent[secret] = token.Secret()
	return token
}

// revokedToken takes a tenant's token away by hand, and has the tenant ask for something.
func revokedToken(r *run) effect {
	t := pick(r, r.tenants[:2]...)
	r.await(func() error {
		user, name, _ := strings.Cut(r.spend(tenant.TokenSecret(t.grant)).ID(), "!")
		_, err := r.do("DELETE", "/access/users/"+user+"/token/"+name)
		return err
	})
	return effect{ask: func() {
		if len(t.disks) > 0 && isVolume(t.disks[0]) {
			t.grow(t.disks[0])
		} else {
			r.addVolume(t)
		}
	}}
}

// tokensAtRest names a rotation that has not ended or changed nothing, and a token of Moorage's users that is in no Secret.
func (v *view) tokensAtRest() error {
	for _, name := range v.tokenSecrets() {
		secret := &corev1.Secret{}
		if err := v.reader.Get(v.T.Context(), client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: name}, secret); err != nil {
			return err
		}
		if site.Rotating(secret) {
			return fmt.Errorf("the token in %s is still being rotated: %v", name, secret.Annotations)
		}
		if string(secret.Data[v1alpha1.TokenSecretKey]) == v.spent[name] {
			return fmt.Errorf("the token in %s has not been replaced", name)
		}
		stored := string(secret.Data[v1alpha1.TokenIDKey])
		for id := range v.site.Tokens {
			if id != stored && proxmox.UserOf(id) == proxmox.UserOf(stored) {
				return fmt.Errorf("leaked: token %s, beside %s", id, stored)
			}
		}
	}
	return nil
}
