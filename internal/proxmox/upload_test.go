package proxmox_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"moorage.dev/moorage/internal/proxmox"
)

func TestAnUploadGoesToItsHostsOwnEndpoint(t *testing.T) {
	refusing := func(name string) string {
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			http.Error(w, `{"message":"`+name+` was asked"}`, http.StatusBadRequest)
		})
	}
	api := connect(t, simulator(t), anyCertificate, refusing("the first"), strings.Replace(refusing("its own"), "127.0.0.1", "PVE3.invalid", 1))
	api.Transport().DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, "127.0.0.1"+address[strings.LastIndex(address, ":"):])
	}
	upload := func(host string) error {
		return api.Upload(t.Context(), proxmox.ImportFile{Host: host, Storage: "seeds", Name: "a.raw"}, io.NewSectionReader(strings.NewReader("x"), 0, 1), "")
	}
	assert.ErrorContains(t, upload("pve3"), "its own was asked")
	assert.ErrorContains(t, upload("pve2"), "the first was asked")
}
