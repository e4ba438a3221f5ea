package talos_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"moorage.dev/moorage/internal/talos"
)

func TestImageURL(t *testing.T) {
	url := talos.ImageURL("https://mirror.example/talos/", talos.DefaultSchematic, "1.13.6")
	assert.Equal(t, "https://mirror.example/talos/image/"+talos.DefaultSchematic+"/v1.13.6/nocloud-amd64.raw.xz", url)

	for _, known := range []string{url, url + "?token=1", strings.Replace(url, "raw.xz", "qcow2", 1), strings.Replace(url, "/v1", "/1", 1)} {
		schematic, version, ok := talos.ParseImageURL(known)
		assert.True(t, ok, known)
		assert.Equal(t, []string{"talos", "talos-v1.13.6", "schematic-ce4c9805"}, talos.ImageTags(schematic, version))
	}
	for _, other := range []string{"", "%", strings.Replace(url, "nocloud", "openstack", 1), strings.Replace(url, "raw.xz", "iso", 1)} {
		_, _, ok := talos.ParseImageURL(other)
		assert.False(t, ok, other)
	}
}

func TestImageTagsLeaveOutWhatIsUnknown(t *testing.T) {
	assert.Equal(t, []string{"talos"}, talos.ImageTags("", ""))
	assert.Equal(t, []string{"talos", "schematic-abc"}, talos.ImageTags("abc", ""))
}
