package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-logr/logr"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/safefile"
	"moorage.dev/moorage/internal/setup"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/nsguest"
	"moorage.dev/moorage/internal/sim/talosguest"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/state"
)

const maxTopologyBytes = 1 << 20

// noGuests is for a caller that plays them itself.
const noGuests = "none"

type simOptions struct {
	topologyFile, listen, latency, guests string
	// topology serves without a file. It defaults to the simulator's.
	topology sim.Topology
	// console gets the guests' console lines, at verbosity 1.
	console logr.Logger
}

// simulation is a simulated Proxmox cluster with its guests, and an Image Factory for them.
type simulation struct {
	server *sim.Server
	env    map[string]string
	// undo is what stop does, last first.
	undo []func()
}

func startSimulation(ctx context.Context, options simOptions) (*simulation, error) {
	config := sim.Options{Listen: options.listen, Topology: sim.DefaultTopology()}
	if len(options.topology.Hosts) > 0 {
		config.Topology = options.topology
	}
	if options.latency == "typical" {
		config.Latency = sim.TypicalLatency
	}
	if path := options.topologyFile; path != "" {
		data, err := readAtMost(path, maxTopologyBytes)
		if err != nil {
			return nil, err
		}
		if config.Topology, err = sim.ParseTopology(data); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	factory := &http.Server{Handler: talosguest.Factory(), ReadHeaderTimeout: time.Minute}
	go func() { _ = factory.Serve(listener) }()
	s := &simulation{undo: []func(){func() { _ = factory.Close() }}}
	if options.guests != noGuests {
		guests, err := startGuests(ctx, options, config.Topology)
		if err != nil {
			s.stop()
			return nil, err
		}
		config.Guests, s.undo = guests, append(s.undo, guests.Close)
	}
	if s.server, err = sim.Start(config); err != nil {
		s.stop()
		return nil, err
	}
	s.undo = append(s.undo, s.server.Close)
	id, secret := s.server.AdminToken()
	s.env = map[string]string{
		envURL: s.server.URL(), envToken: id, envSecret: secret,
		// Nothing is fetched from outside, and simulated nodes could not run the add-ons' pods.
		envImageFactory: "http://" + listener.Addr().String(), envAddons: setup.SkipAddons,
	}
	return s, nil
}

// publish writes the credentials where a shell can read them, for as long as the simulation runs.
func (s *simulation) publish(dir *state.Dir) error {
	unlock, err := dir.LockSimulator()
	if err != nil {
		return err
	}
	s.env[envCAFile] = dir.ProxmoxCA()
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(s.env)) {
		text = fmt.Appendf(text, "%s=%s\n", name, site.Command(s.env[name]))
	}
	s.undo = append(s.undo, unlock, func() { _ = errors.Join(os.Remove(dir.ProxmoxEnv()), os.Remove(dir.ProxmoxCA())) })
	if err := safefile.Write(dir.ProxmoxCA(), s.server.CAPEM()); err != nil {
		return err
	}
	return safefile.Write(dir.ProxmoxEnv(), text)
}

func (s *simulation) stop() {
	for _, undo := range slices.Backward(s.undo) {
		undo()
	}
}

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
