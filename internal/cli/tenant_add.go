package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/setup"
)

type tenantAddOptions struct {
	spec       v1alpha1.ProxmoxTenantSpec
	network    v1alpha1.TenantNetwork
	vmids      string
	quota      map[string]string
	credential credentialOptions
	dryRun     bool
	timeout    time.Duration
}

func newTenantAddCommand(a *app) *cobra.Command {
	options := tenantAddOptions{network: v1alpha1.TenantNetwork{Name: "default"}}
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Grant part of a site to a new tenant, and print its kubeconfig",
		Long: "Grant part of a site to a new tenant, wait until it is Ready, and print a kubeconfig with which it manages its own\n" +
			"clusters. For more than the flags offer, apply a ProxmoxTenant and run `moorage tenant kubeconfig`.",
		Example: "  moorage tenant add acme --storage local-lvm --bridge vmbr1 --vlan 120 --addresses 10.0.120.10-10.0.120.99 \\\n" +
			"    --prefix 24 --gateway 10.0.120.1 --dns 10.0.0.53 --quota cores=64,memory=256Gi > acme.kubeconfig",
		Args:              oneArgument("name one tenant"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := errors.Join(options.credential.check(), options.parse()); err != nil {
				return usageError(cmd, err)
			}
			return a.addTenant(cmd.Context(), args[0], options)
		},
	}
	options.addGrantFlags(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&options.spec.ArchiveStorages, "archive-storage", nil, "`storages` whose container archives its instances may boot")
	flags.StringToStringVar(&options.quota, "quota", nil, "`limits` on guests, cores, memory, disk, volumes, subnets and loadBalancers")
	flags.BoolVar(&options.dryRun, "dry-run", false, "change nothing, and print the ProxmoxTenant")
	flags.DurationVar(&options.timeout, "timeout", defaultTimeout, "how long to wait for the tenant to be Ready; 0 means forever")
	options.credential.addFlags(cmd)
	return cmd
}

// addGrantFlags adds the flags that say where a tenant's guests go.
func (o *tenantAddOptions) addGrantFlags(cmd *cobra.Command) {
	flags, spec, network := cmd.Flags(), &o.spec, &o.network
	flags.StringVar(&spec.Site, "site", "", "the site's `name` (default: the only one)")
	flags.StringSliceVar(&spec.Storages, "storage", nil, "`storages` for disks; the first is the default")
	flags.StringSliceVar(&spec.Hosts, "hosts", nil, "the `hosts` that may run its guests (default: all)")
	flags.StringVar(&spec.Pool, "pool", "", "a new Proxmox `pool` for the guests (default moorage-NAME)")
	flags.StringVar(&o.vmids, "vmids", "", "the guests' ids as `first-last` (default: a thousand that no tenant has)")
	flags.StringVar(&network.Bridge, "bridge", "", "the guests' `bridge` (default: only the networks that zones give it)")
	flags.Int32Var(&network.VLAN, "vlan", 0, "the guests' VLAN `tag`; a VLAN-aware bridge needs one")
	flags.StringSliceVar(&network.Addresses, "addresses", nil, "`ranges` that nothing else uses, such as 10.0.120.10-10.0.120.99")
	flags.Int32Var(&network.Prefix, "prefix", 0, "length in `bits` of their subnet's prefix")
	flags.StringVar(&network.Gateway, "gateway", "", "their gateway's `address`")
	flags.StringSliceVar(&network.DNSServers, "dns", nil, "DNS `servers`")
	flags.StringSliceVar(&network.LoadBalancerAddresses, "load-balancer-addresses", nil, "`ranges` in the same subnet for Services of type LoadBalancer")
	must(cmd.MarkFlagRequired("storage"))
	cmd.MarkFlagsRequiredTogether("bridge", "addresses", "prefix")
}

// parse completes spec from the flags that are not one of its fields.
func (o *tenantAddOptions) parse() error {
	switch n := o.network; {
	case n.Bridge != "":
		o.spec.Networks = []v1alpha1.TenantNetwork{n}
	case n.VLAN != 0 || n.Gateway != "" || len(n.DNSServers)+len(n.LoadBalancerAddresses) > 0:
		return errors.New("--vlan, --gateway, --dns and --load-balancer-addresses go with --bridge")
	case len(n.Addresses) > 0:
		return errors.New("--bridge needs a name")
	}
	if o.vmids != "" {
		var err error
		if o.spec.VMIDs, err = setup.ParseVMIDs(o.vmids); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.quota)) {
		if err := setQuota(&o.spec, name, o.quota[name]); err != nil {
			return fmt.Errorf("--quota: %w", err)
		}
	}
	return nil
}

func setQuota(spec *v1alpha1.ProxmoxTenantSpec, name, text string) error {
	quota := &spec.Quota
	counts := map[string]**int32{"guests": &quota.Guests, "cores": &quota.Cores, "subnets": &quota.Subnets, "loadBalancers": &quota.LoadBalancers}
	sizes := map[string]func(resource.Quantity){
		"memory":  func(size resource.Quantity) { quota.Memory = &size },
		"disk":    func(size resource.Quantity) { quota.Disk = &size },
		"volumes": func(size resource.Quantity) { spec.VolumeQuotas = []v1alpha1.VolumeQuota{{Size: size}} },
	}
	switch {
	case counts[name] != nil:
		count, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return fmt.Errorf("%s: %q is not a whole number", name, text)
		}
		*counts[name] = new(int32(count))
	case sizes[name] != nil:
		size, err := resource.ParseQuantity(text)
		if err != nil || size.Sign() < 0 {
			return fmt.Errorf("%s: %q is not a size such as 256Gi", name, text)
		}
		sizes[name](size)
	default:
		return fmt.Errorf("%q is none of guests, cores, memory, disk, volumes, subnets and loadBalancers", name)
	}
	return nil
}

func (a *app) addTenant(ctx context.Context, name string, options tenantAddOptions) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	tenant := &v1alpha1.ProxmoxTenant{Spec: options.spec}
	tenant.Name = name
	site, err := chooseSite(ctx, c, tenant.Spec.Site)
	if err != nil {
		return err
	}
	if err := setup.CompleteTenant(ctx, c, site, tenant); err != nil {
		return err
	}
	documents, err := documentsOf(tenant)
	if err != nil {
		return err
	}
	quiet := *a
	quiet.out = a.errOut // Stdout is for the kubeconfig.
	if err := quiet.apply(ctx, documents, applyOptions{dryRun: options.dryRun, wait: true, timeout: options.timeout}); err != nil {
		return err
	}
	if options.dryRun {
		return printManifests(a.out, documents)
	}
	return a.printTenantKubeconfig(ctx, name, options.credential)
}
