package image

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/site"
)

func TestAFinishedTemplateIsNotReadAgainWhileTheInventoryLags(t *testing.T) {
	const pool = "templates"
	template := v1alpha1.Template{VMID: 9000, Host: "pve1"}
	for name, c := range map[string]struct {
		listedAfter time.Duration
		listed      site.Guest
		vouched     bool
	}{
		"listed before it was made":    {-time.Minute, site.Guest{}, true},
		"without its statistics":       {0, site.Guest{Host: "pve1", Pool: pool}, true},
		"still without them":           {time.Minute, site.Guest{Host: "pve1", Pool: pool}, false},
		"gone since":                   {0, site.Guest{}, false},
		"migrated since":               {0, site.Guest{Host: "pve2", Pool: pool}, false},
		"another's guest in its place": {0, site.Guest{Host: "pve1"}, false},
	} {
		b := &build{Reconciler: &Reconciler{}, image: &v1alpha1.ProxmoxImage{}, site: &site.Site{Object: &v1alpha1.ProxmoxSite{}}}
		b.site.Object.Spec.Templates.Pool = pool
		b.sightings.Note(sightingOf(b.image, template))
		b.inventory = &site.Inventory{
			Taken:  b.sightings.Last(sightingOf(b.image, template)).Add(c.listedAfter),
			Hosts:  map[string]site.Host{"pve1": {Online: true}, "pve2": {Online: true}},
			Guests: map[int]site.Guest{9000: c.listed},
		}
		assert.Equal(t, c.vouched, b.vouchedFor(template), name)
		assert.Equal(t, c.vouched, b.lookAgain > 0, name)
	}
}
