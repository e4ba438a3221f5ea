package cli

import (
	"context"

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
	return talosguest.New(talosguest.Options{Log: options.console}), nil
}
