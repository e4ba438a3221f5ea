package crashsweep

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// Cut short around the making or the revoking of a token, the stored one has all its rights, and ends as the only one.
func TestTokenRotation(t *testing.T) {
	rights := func(r *Run) (tokenID string, paths []string) {
		token := r.Token(r.TenantToken())
		for _, acl := range r.Sim.Snapshot().ACLs {
			if acl.Principal == token.ID() {
				paths = append(paths, acl.Path)
			}
		}
		return token.ID(), paths
	}
	Sweep(t, Operation{
		Prepare: after(createTenant),
		Kinds:   []Kind{Tenants},
		Begin: func(r *Run) {
			require.NoError(r.T, site.RequestRotation(r.T.Context(), r.Env.Client, r.SecretOf(r.TenantToken()), true))
		},
		WhileDown: func(r *Run) {
			_, paths := rights(r)
			assert.Len(r.T, paths, 5)
		},
		Done: func(r *Run) error {
			secret := r.TokenSecret(r.TenantToken())
			if err := r.Read(secret); err != nil || site.Rotating(secret) {
				return errors.Join(err, fmt.Errorf("still rotating: %v", secret.Annotations))
			}
			return r.Ready(r.Tenant())
		},
		Check: func(r *Run) {
			id, paths := rights(r)
			assert.Equal(r.T, r.TenantToken(), proxmox.TokenFamily(id))
			assert.NotContains(r.T, r.Sim.Snapshot().Tokens, r.TenantToken())
			assert.Len(r.T, paths, 5)
		},
		Only: "/token/",
	})
}
