package cli

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/examples"
	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/embedded"
	"moorage.dev/moorage/internal/setup"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/state"
	"moorage.dev/moorage/internal/talos"
)

const demoName = "demo"

type demoOptions struct {
	exit, verbose bool
	timeout       time.Duration
}

func newDemoCommand(a *app) *cobra.Command {
	var options demoOptions
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Make a cluster on a simulated Proxmox, with no set-up",
		Long: "Make a cluster on a simulated Proxmox: sim, up, setup, and apply of examples/demo.yaml, with a volume\n" +
			"in it. It stays up until interrupted, and then discards everything but its log.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.demo(cmd.Context(), options) },
	}
	cmd.Flags().BoolVar(&options.exit, "exit", false, "stop once the nodes are Ready and the volume is attached")
	cmd.Flags().DurationVar(&options.timeout, "timeout", defaultTimeout, "how long to wait for each step; 0 means forever")
	addVerboseFlag(cmd, &options.verbose)
	return cmd
}

func (a *app) demo(ctx context.Context, options demoOptions) (err error) {
	if a.kubeconfig != "" || a.namespace != "" {
		return errors.New("the demo runs a management API and a namespace of its own; drop --kubeconfig and --namespace")
	}
	simulated, err := a.startDemo(ctx, simOptions{}, options.verbose)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.stopDemo(simulated)) }()
	if err := a.makeDemoCluster(ctx, simulated, examples.Demo, options.timeout); err != nil {
		return err
	}
	printLine(a.errOut, "The demo needs no network, so it skips the add-ons that a real cluster gets: %s.", chartNames())
	volume, err := a.makeDemoVolume(ctx, options.timeout)
	if err != nil {
		return err
	}
	printLine(a.out, "")
	if err := a.printStatus(ctx, statusOptions{}); err != nil {
		return err
	}
	printLine(a.out, "")
	printLine(a.out, "%s", volume)
	if options.exit {
		return nil
	}
	command := site.Command("moorage", "kubeconfig", demoName)
	if a.stateFlag != "" {
		command += " " + site.Command("--state", simulated.dir.Path())
	}
	_, _ = fmt.Fprintf(a.errOut, "\nThe demo runs until you press Ctrl-C. Its nodes are simulated, and run no pods. In another terminal:\n"+
		"  %s > demo.kubeconfig\n  kubectl --kubeconfig demo.kubeconfig get nodes --show-labels\n", command)
	simulated.moorage.Wait(ctx)
	return nil
}

// simulatedSite is a simulator with a Moorage that ends with it.
type simulatedSite struct {
	*simulation
	dir     *state.Dir
	moorage *embedded.Moorage
}

func (a *app) startDemo(ctx context.Context, options simOptions, verbose bool) (_ *simulatedSite, err error) {
	s := &simulatedSite{}
	if s.dir, err = a.stateDir(); err != nil {
		return nil, err
	}
	options.console = a.startLog(s.dir, verbose)
	if s.simulation, err = startSimulation(ctx, options); err != nil {
		return nil, err
	}
	if err = s.publish(s.dir); err == nil {
		s.moorage, err = a.up(ctx, embedded.Options{State: s.dir, Log: options.console, Simulator: s.server.URL()})
	}
	if err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

func (a *app) stopDemo(s *simulatedSite) error {
	defer s.stop()
	return a.down(s.moorage)
}

func (a *app) setUpDemo(ctx context.Context, simulated *simulatedSite, timeout time.Duration) error {
	request := setup.Request{Site: defaultSite, Tenant: demoName, Addresses: "192.0.2.100-192.0.2.199", ControlPlaneAddress: spareLoopback(ctx).String()}
	return a.setUpSimulated(ctx, simulated.simulation, request, timeout)
}

// setUpSimulated is `moorage setup --yes` with the simulator's credentials.
func (a *app) setUpSimulated(ctx context.Context, s *simulation, request setup.Request, timeout time.Duration) error {
	return a.setup(ctx, setupOptions{request: request, getenv: func(name string) string { return s.env[name] }, yes: true, wait: true, timeout: timeout})
}

func (a *app) makeDemoCluster(ctx context.Context, simulated *simulatedSite, manifest string, timeout time.Duration) error {
	if err := a.setUpDemo(ctx, simulated, timeout); err != nil {
		return err
	}
	documents, err := document.Parse("examples/demo.yaml", strings.NewReader(manifest))
	if err != nil {
		return err
	}
	return a.apply(ctx, documents, applyOptions{wait: true, timeout: timeout})
}

// spareLoopback keeps the demo off the ports of another Moorage. Only Linux has more than one such address.
func spareLoopback(ctx context.Context) netip.Addr {
	octet := func() byte { return byte(1 + rand.IntN(254)) }
	address := netip.AddrFrom4([4]byte{127, octet(), octet(), octet()})
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", netip.AddrPortFrom(address, talos.TrustPort).String())
	if err != nil {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	_ = listener.Close()
	return address
}
