package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/setup"
	"moorage.dev/moorage/internal/validate"
)

const defaultSite = "proxmox"

type setupOptions struct {
	login   login
	request setup.Request
	getenv  func(string) string

	yes, dryRun, wait bool
	output            string
	timeout           time.Duration
}

func newSetupCommand(a *app) *cobra.Command {
	options := setupOptions{getenv: os.Getenv}
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Connect a Proxmox cluster, with a first tenant and an image",
		Long: "Connect a Proxmox cluster, with a first tenant and an image. It asks for what the flags leave out, and says what it\n" +
			"will change before it does. The administrator's token is used once and not stored. Running it again is harmless.",
		Example: "  moorage setup\n  moorage setup --url pve1.example.net --token 'root@pam!setup' --ca-file pve-root-ca.pem \\\n" +
			"    --tenant acme --addresses 192.0.2.100-192.0.2.199 --yes",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.output != "" && !options.dryRun {
				return usageError(cmd, errors.New("-o goes with --dry-run"))
			}
			return a.setup(cmd.Context(), options)
		},
	}
	options.login.addFlags(cmd)
	flags, r := cmd.Flags(), &options.request
	flags.StringVar(&r.Site, "site", defaultSite, "the site's `name`, which is also the Nodes' region")
	flags.StringVar(&r.Tenant, "tenant", "", "the tenant's `name` and namespace (default: -n, or else \"default\")")
	flags.StringVar(&r.Bridge, "bridge", "", "the guests' `bridge` (default: the first)")
	flags.StringVar(&r.VLAN, "vlan", "", "the guests' VLAN `tag`, or 0 for none; a VLAN-aware bridge needs one")
	flags.StringVar(&r.Addresses, "addresses", "", "`ranges` that nothing else uses, such as 192.0.2.100-192.0.2.199")
	flags.StringVar(&r.Prefix, "prefix", "", "length in `bits` of their subnet's prefix (default: the hosts', in their subnet)")
	flags.StringVar(&r.Gateway, "gateway", "", "their gateway's `address`, or none (default: the hosts', in their subnet)")
	flags.StringVar(&r.DNS, "dns", "", "DNS `servers`, separated by commas, or none (default: the hosts')")
	flags.StringVar(&r.LoadBalancerAddresses, "load-balancer-addresses", "", "further `ranges` in their subnet for Services of type LoadBalancer, or none (default none)")
	flags.StringVar(&r.Storage, "storage", "", "`storage` for disks (default: the one on most hosts)")
	flags.StringVar(&r.Pool, "pool", "", "a new Proxmox `pool` for the guests (default moorage-TENANT)")
	flags.StringVar(&r.VMIDs, "vmids", "", "the guests' ids as `first-last` (default: a free thousand from 10000)")
	flags.StringVar(&r.ControlPlaneAddress, "control-plane-address", "", "this machine's `address` as guests reach it (default: the one that reaches Proxmox; none on Kubernetes)")
	flags.StringVar(&r.ImageFactory, "image-factory", "", "`URL` of a Talos Image Factory (default $"+envImageFactory+", or else Talos's own)")
	addChoiceFlag(cmd, &r.Addons, "addons", "", "whether clusters get Cilium, CoreDNS and metrics-server (default $"+envAddons+", or else install)", setup.InstallAddons, setup.SkipAddons)
	flags.StringVar(&r.ChartRepository, "chart-repository", "", "https, http or oci `URL` with the add-ons' charts, or none (default $"+envChartRepository+", or else the public ones)")
	flags.StringVar(&r.RegistryMirrors, "registry-mirrors", "", "`registry=URL` pairs for the workers' images, separated by commas, or none; a change replaces the workers (default $"+envRegistryMirrors+")")
	flags.BoolVarP(&options.yes, "yes", "y", false, "ask nothing: take the defaults and go ahead")
	flags.BoolVar(&options.dryRun, "dry-run", false, "change nothing, and print the commands that would do the same on a host")
	flags.BoolVar(&options.wait, "wait", true, "wait until the site, the tenant and the image are Ready")
	addChoiceFlag(cmd, &options.output, "output", "o", "with --dry-run, print the objects instead", "yaml")
	addTimeoutFlag(cmd, &options.timeout)
	return cmd
}

func (a *app) setup(ctx context.Context, options setupOptions) error {
	if !options.dryRun {
		a.awaitUp(ctx)
	}
	var store client.Client
	c, err := a.connect(ctx)
	if err == nil {
		store = c
	} else if !options.dryRun {
		return err
	}
	ask := a.newPrompt(ctx, options.yes)
	plan, err := a.planSetup(ctx, store, options, ask)
	if err != nil {
		return err
	}
	documents, err := documentsOf(plan.Objects()...)
	if err != nil {
		return err
	}
	results, err := validate.Check(ctx, documents, "")
	if err := errors.Join(err, refusals(results)); err != nil {
		return err
	}
	switch {
	case options.output != "":
		return printManifests(a.out, documents)
	case options.dryRun:
		printScript(a.out, plan)
		return nil
	}
	// What the management API would refuse must not be found out after Proxmox has been changed.
	targets, err := a.targets(c, documents)
	if err != nil {
		return err
	}
	if _, err := rehearse(ctx, c, targets); err != nil {
		return err
	}
	printPlan(a.errOut, plan)
	if !options.yes {
		if err := ask.goAhead("Go ahead?"); err != nil {
			return err
		}
	}
	if err := plan.Take(ctx); proxmox.Is(err, proxmox.Forbidden) {
		return fmt.Errorf("%w; use an administrator's token, or have an administrator run what --dry-run prints", err)
	} else if err != nil {
		return fmt.Errorf("%w; running setup again goes on from there", err)
	}
	return a.apply(ctx, documents, applyOptions{wait: options.wait, timeout: options.timeout})
}

func (a *app) planSetup(ctx context.Context, store client.Client, options setupOptions, ask *prompt) (*setup.Plan, error) {
	if err := options.login.complete(options.getenv, ask); err != nil {
		return nil, err
	}
	connection, admin, err := options.login.open(ctx, ask)
	if err != nil {
		return nil, err
	}
	request := options.request
	request.Endpoints, request.TLS = options.login.endpoints, options.login.tls
	request.Tenant = cmp.Or(request.Tenant, a.namespace, "default")
	request.ImageFactory = cmp.Or(request.ImageFactory, options.getenv(envImageFactory))
	request.Addons = cmp.Or(request.Addons, options.getenv(envAddons))
	request.ChartRepository = cmp.Or(request.ChartRepository, options.getenv(envChartRepository))
	request.RegistryMirrors = cmp.Or(request.RegistryMirrors, options.getenv(envRegistryMirrors))
	return setup.Make(ctx, connection, admin, store, request, ask)
}
