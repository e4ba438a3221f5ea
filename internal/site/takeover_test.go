package site

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/sim"
)

func TestAnInventoryVouchesOnlyForItsLease(t *testing.T) {
	const installation = "0a1b2c3d-0000-4000-8000-000000000001"
	server, err := sim.Start(sim.Options{})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	admin, err := proxmox.NewToken(server.AdminToken())
	require.NoError(t, err)
	refused, err := proxmox.NewToken(admin.ID(), "0a1b2c3d-0000-4000-8000-00000000000f")
	require.NoError(t, err)
	polled := func(ago time.Duration, token proxmox.Token) *Site {
		s, err := Administered(&v1alpha1.ProxmoxSite{Spec: v1alpha1.ProxmoxSiteSpec{
			Endpoints: []string{server.URL()}, TLS: v1alpha1.SiteTLS{Fingerprints: []string{server.Fingerprint()}}, InstallationID: installation,
		}}, token)
		require.NoError(t, err)
		s.latest.Store(&Inventory{Taken: time.Now().Add(-ago)})
		return s
	}

	assert.NoError(t, polled(0, refused).MayWrite(t.Context()), "one failed poll stops no write")
	assert.Empty(t, server.Calls())
	assert.Error(t, polled(WriteLease, refused).MayWrite(t.Context()), "a plane that cannot poll does not know whose turn it is")
	assert.NoError(t, polled(WriteLease, admin).MayWrite(t.Context()), "a late poll is made up for")

	require.NoError(t, polled(0, admin).Operator.CreatePool(t.Context(), proxmox.Pool{ID: TakeoverPool(installation, 1)}))
	err = polled(WriteLease, admin).MayWrite(t.Context())
	require.Error(t, err)
	assert.Equal(t, SupersededReason, condition.From(err).Reason)
}
