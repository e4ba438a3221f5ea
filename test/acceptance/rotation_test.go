package acceptance

import (
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/test/rig"
)

// rotateTokens replaces each of Moorage's tokens, and no other.
func rotateTokens(sh *rig.Shell, site *rig.Site) {
	t := sh.T
	first := slices.Collect(maps.Keys(site.Snapshot().Tokens))
	sh.Run(management + `patch proxmoxsite proxmox --type merge -p '{"spec": {"tokenRotation": {"overlapSeconds": 2}}}'`)
	_, err := sh.Try("PROXMOX_SECRET=wrong moorage rotate site")
	require.ErrorContains(t, err, "is not accepted")
	assert.Equal(t, 3, strings.Count(sh.Run("moorage rotate site; moorage rotate tenant acme"), "the one before it is revoked"))
	after := site.Snapshot()
	assert.Len(t, after.Tokens, len(first))
	for _, id := range first {
		_, valid := after.Tokens[id]
		assert.Equal(t, !strings.HasPrefix(id, "moorage-"), valid, id)
	}
	assert.NotContains(t, sh.Run("moorage doctor"), "token moorage-")
}
