package gateway

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheServersCertificateIsRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{authority: newAuthority(t)}
		for range 2 {
			certificate, err := s.certificate(nil)
			require.NoError(t, err)
			assert.True(t, certificate.Leaf.NotAfter.After(time.Now()))
			time.Sleep(400 * 24 * time.Hour)
		}
	})
}
