package talosguest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/lima-vm/go-qcow2reader"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/diskimage"
	"moorage.dev/moorage/internal/talos"
)

const emptySchematic = "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba"

func TestFactory(t *testing.T) {
	factory := httptest.NewServer(Factory())
	defer factory.Close()
	fetch := func(schematic, file string) (image, string) {
		fetched, err := diskimage.Fetch(t.Context(), diskimage.Request{URL: factory.URL + "/image/" + schematic + "/v1.13.6/" + file})
		require.NoError(t, err)
		defer func() { require.NoError(t, fetched.Close()) }()
		disk, err := qcow2reader.Open(fetched.Content)
		require.NoError(t, err)
		start, err := io.ReadAll(io.NewSectionReader(disk, 0, 4096))
		require.NoError(t, err)
		found, ok := readImage(start)
		require.True(t, ok)
		return found, fetched.SourceSHA256
	}
	for _, extension := range []string{"", ".xz", ".zst", ".gz"} {
		found, first := fetch(talos.DefaultSchematic, "nocloud-amd64.raw"+extension)
		assert.Equal(t, image{platform: "nocloud", version: "v1.13.6", agent: true}, found)
		_, second := fetch(talos.DefaultSchematic, "nocloud-amd64.raw"+extension)
		assert.Equal(t, first, second)
	}
	found, _ := fetch(emptySchematic, "openstack-amd64.raw.gz")
	assert.Equal(t, image{platform: "openstack", version: "v1.13.6"}, found)

	for _, path := range []string{talos.ImageURL("", strings.Repeat("0", 64), "v1.13.6"), talos.ImageURL("", emptySchematic, "latest"), "/"} {
		assert.HTTPStatusCode(t, Factory().ServeHTTP, http.MethodGet, path, nil, http.StatusNotFound)
	}
}
