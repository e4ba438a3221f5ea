package cli

import (
	"context"
	"path/filepath"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/nsguest"
	"moorage.dev/moorage/internal/sim/talosguest"
)

type simGuests interface {
	sim.Hypervisor
	Close()
}

func startGuests(ctx context.Context, options simOptions, topology sim.Topology) (simGuests, error) {
	if options.guests == "namespaces" {
		return nsguest.New(ctx, nsguest.Options{Topology: topology, Log: options.console})
	}
	return talosguest.New(talosguest.Options{Log: options.console, FindKubernetes: findKubernetes}), nil
}

// findKubernetes fetches nothing: a simulated control plane runs what `moorage up` has.
func findKubernetes(ctx context.Context, version string) (dir string, err error) {
	found, err := kubebin.Finder{Offline: true}.Find(ctx, version)
	return filepath.Dir(found.APIServer), err
}
