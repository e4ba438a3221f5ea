package controlplane

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/talos"
)

// ServeOneCluster runs Talos's certificate service at address until ctx ends, beside an API server that workers know
// by name. dir holds the keys of the cluster's Talos Secret as files.
func ServeOneCluster(ctx context.Context, address, name, dir string) error {
	files := secretData{}
	for _, key := range []string{v1alpha1.TalosCACertKey, v1alpha1.TalosCAKeyKey, v1alpha1.TalosTokenKey} {
		data, err := os.ReadFile(filepath.Join(dir, key))
		if err != nil {
			return err
		}
		files[key] = data
	}
	domain, err := readTrustDomain(files)
	if err != nil {
		return fmt.Errorf("reading the Talos authority in %s: %w", dir, err)
	}
	domain.Names = []string{name}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return talos.ServeTrust(ctx, listener, func(string, netip.Addr) (*talos.TrustDomain, error) { return &domain, nil })
}
