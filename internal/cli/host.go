package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
)

// maintenanceTimeout allows for copying disks between hosts.
const maintenanceTimeout = time.Hour

func newHostCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "host",
		Short: "Drain, fence, add and remove Proxmox hosts",
		Args:  noSubcommand,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },

		SuggestionsMinimumDistance: 2,
	}
	cmd.AddCommand(newHostListCommand(a), newHostDrainCommand(a), newHostFenceCommand(a), newHostUndrainCommand(a), newHostJoinCommand(a), newHostLeaveCommand(a))
	return cmd
}

// maintenanceOptions are the flags of drain, fence and undrain.
type maintenanceOptions struct {
	site, output string
	wait         bool
	timeout      time.Duration
}

// maintenance is one host of a site, as a command works on it.
type maintenance struct {
	*app
	maintenanceOptions
	c      *connection
	object *v1alpha1.ProxmoxSite
	host   string
}

// maintenanceCommand completes cmd with the host's argument and the common flags.
func (a *app) maintenanceCommand(cmd *cobra.Command, o *maintenanceOptions, run func(*maintenance, context.Context) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = cobra.ExactArgs(1), a.completeHost
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		m := &maintenance{app: a, maintenanceOptions: *o, host: args[0]}
		if m.c, err = a.connect(cmd.Context()); err != nil {
			return err
		}
		if m.object, err = siteOfHost(cmd.Context(), m.c, o.site, m.host); err != nil {
			return err
		}
		return run(m, cmd.Context())
	}
	cmd.Flags().StringVar(&o.site, "site", "", "the host's ProxmoxSite, if several have a host of that name")
	cmd.Flags().BoolVar(&o.wait, "wait", true, "wait until Moorage has done what it can; it carries on without the command")
	cmd.Flags().DurationVar(&o.timeout, "timeout", maintenanceTimeout, "how long --wait waits; 0 means forever")
	return cmd
}

func newHostDrainCommand(a *app) *cobra.Command {
	var o maintenanceOptions
	cmd := a.maintenanceCommand(&cobra.Command{
		Use:   "drain HOST",
		Short: "Close a host, move Moorage's guests off it, and list what is left",
		Long: "Nothing is placed, restarted or remediated on a drained host. Guests and volumes migrate, and workers and gateways that cannot are replaced.\n" +
			"The exit code is 1 if any of Moorage's has to stay.",
		Example: "  moorage host drain pve2\n  moorage host undrain pve2",
	}, &o, (*maintenance).drain)
	addChoiceFlag(cmd, &o.output, "output", "o", "print what is left as data", "json", "yaml")
	return cmd
}

func newHostFenceCommand(a *app) *cobra.Command {
	var o maintenanceOptions
	var yes bool
	cmd := a.maintenanceCommand(&cobra.Command{
		Use:   "fence HOST",
		Short: "Declare a dead host off, so that its machines are replaced and their shared volumes attach elsewhere",
		Long: "Cut the host's power first. Proxmox cannot tell a dead host from one that has lost its network and still writes to its volumes.\n" +
			"When the host is back, Moorage destroys the VMs that were replaced. `moorage host undrain` ends the fence.",
		Example: "  moorage host fence pve2",
	}, &o, func(m *maintenance, ctx context.Context) error { return m.fence(ctx, yes) })
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask on a terminal whether the host is off")
	addChoiceFlag(cmd, &o.output, "output", "o", "print what is left as data", "json", "yaml")
	return cmd
}

func newHostUndrainCommand(a *app) *cobra.Command {
	return a.maintenanceCommand(&cobra.Command{
		Use:     "undrain HOST",
		Aliases: []string{"unfence"},
		Short:   "End a host's drain or fence; nothing moves back",
	}, &maintenanceOptions{}, (*maintenance).undrain)
}

func (m *maintenance) drain(ctx context.Context) error {
	if m.object.Fences(m.host) {
		return fmt.Errorf("host %s is fenced, and is drained by itself once it is back; `moorage host undrain %[1]s` ends the fence", m.host)
	}
	if err := m.ask(ctx, v1alpha1.Drain); err != nil || !m.wait {
		return err
	}
	left, err := m.awaitGuests(ctx)
	if err != nil {
		return err
	}
	if own := slices.DeleteFunc(left, func(g hostGuest) bool { return g.Tenant == "" }); len(own) > 0 {
		return fmt.Errorf("host %s is closed, but %d of Moorage's guests cannot leave it; they go down with the host, and Moorage keeps trying until it is undrained", m.host, len(own))
	}
	printLine(m.errOut, "Host %s is drained. Afterwards, run `moorage host undrain %[1]s`.", m.host)
	return nil
}

func (m *maintenance) fence(ctx context.Context, yes bool) error {
	s, err := site.NewRegistry(m.c).Open(ctx, m.object.Name)
	if err != nil {
		return err
	}
	online := fmt.Errorf("host %s is online, so its VMs may be running; use `moorage host drain %[1]s`, or cut its power first", m.host)
	if off, err := s.Off(ctx, m.host); err != nil || !off {
		return cmp.Or(site.Explain(err), online)
	}
	if p := m.newPrompt(ctx, yes); p.interactive() && !m.object.Fences(m.host) {
		if sure, err := p.confirm("If " + m.host + " still runs, a fence damages its volumes. Is its power off?"); err != nil || !sure {
			return cmp.Or(err, errors.New("nothing was changed"))
		}
	}
	// A fence that has been lifted is for an earlier outage, and must be seen to end before another begins.
	if m.object.MaintenanceStateOf(m.host) == v1alpha1.FenceLifted {
		if err := m.save(ctx, v1alpha1.Drain); err != nil {
			return err
		}
		if err := m.awaitState(ctx, v1alpha1.Draining); err != nil {
			return err
		}
	}
	if err := m.ask(ctx, v1alpha1.Fence); err != nil || !m.wait {
		return err
	}
	if !m.object.Fences(m.host) {
		return fmt.Errorf("host %s has come back meanwhile, so it is drained and not fenced", m.host)
	}
	if _, err := m.awaitGuests(ctx); err != nil {
		return err
	}
	printLine(m.errOut, "Host %s is fenced. Once it is back, run `moorage host undrain %[1]s`.", m.host)
	return nil
}

func (m *maintenance) undrain(ctx context.Context) error {
	if err := m.ask(ctx, ""); err != nil {
		return err
	}
	printLine(m.errOut, "Host %s is open.", m.host)
	return nil
}

// ask saves a mode, or none, and with --wait returns once Moorage has taken it up.
func (m *maintenance) ask(ctx context.Context, mode v1alpha1.MaintenanceMode) error {
	if err := m.save(ctx, mode); err != nil || !m.wait {
		return err
	}
	switch mode {
	case v1alpha1.Drain:
		return m.awaitState(ctx, v1alpha1.Draining)
	case v1alpha1.Fence:
		return m.awaitState(ctx, v1alpha1.Fenced, v1alpha1.FenceLifted)
	}
	return m.awaitState(ctx, "")
}

func (m *maintenance) save(ctx context.Context, mode v1alpha1.MaintenanceMode) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := m.c.Get(ctx, client.ObjectKeyFromObject(m.object), m.object); err != nil || m.object.MaintenanceOf(m.host) == mode {
			return err
		}
		return condition.Save(ctx, m.c, m.object, func() {
			all := slices.DeleteFunc(m.object.Spec.Maintenance, func(other v1alpha1.HostMaintenance) bool { return other.Host == m.host })
			if mode != "" {
				all = append(all, v1alpha1.HostMaintenance{Host: m.host, Mode: mode})
			}
			m.object.Spec.Maintenance = all
		})
	})
}

func (m *maintenance) awaitState(ctx context.Context, states ...v1alpha1.MaintenanceState) error {
	err := poll(ctx, m.timeout, func() (bool, error) {
		if err := m.c.Get(ctx, client.ObjectKeyFromObject(m.object), m.object); err != nil {
			return false, err
		}
		state := m.object.MaintenanceStateOf(m.host)
		if state == v1alpha1.UnknownHost && m.object.Closed(m.host) {
			return false, fmt.Errorf("site %s has no host %s, and no guest on one; run `moorage host undrain %[2]s`", m.object.Name, m.host)
		}
		return slices.Contains(states, state), nil
	})
	if errors.Is(err, errTimedOut) {
		return errors.Join(fmt.Errorf("%w: the request is saved, and Moorage has not taken it up yet", err), condition.Needs(siteKind.Kind, m.object))
	}
	return err
}

// siteOfHost returns the named site, or else the one that has the host. A host that has left its cluster may have
// guests still, so with --site any name will do.
func siteOfHost(ctx context.Context, c client.Reader, name, host string) (*v1alpha1.ProxmoxSite, error) {
	if name != "" {
		object := &v1alpha1.ProxmoxSite{}
		return object, c.Get(ctx, client.ObjectKey{Name: name}, object)
	}
	hosts, err := listHosts(ctx, c)
	if err != nil {
		return nil, err
	}
	var known, sites []string
	for _, h := range hosts {
		if known = append(known, h.Name); h.Name == host {
			sites = append(sites, h.Site)
		}
	}
	switch len(sites) {
	case 0:
		return nil, fmt.Errorf("no site has a host %q, only: %s; for one that was removed from its cluster, add --site", host, condition.List(known))
	case 1:
		return siteOfHost(ctx, c, sites[0], host)
	}
	return nil, fmt.Errorf("the sites %s each have a host %s; choose one with --site", condition.List(sites), host)
}

// hostRow is one line of `moorage host list`.
type hostRow struct {
	Site        string                    `json:"site"`
	Name        string                    `json:"name"`
	Online      bool                      `json:"online"`
	Maintenance v1alpha1.MaintenanceState `json:"maintenance,omitempty"`
}

// listHosts includes the hosts under maintenance that Proxmox does not list.
func listHosts(ctx context.Context, c client.Reader) ([]hostRow, error) {
	var sites v1alpha1.ProxmoxSiteList
	if err := c.List(ctx, &sites); err != nil {
		return nil, err
	}
	rows := []hostRow{}
	for i := range sites.Items {
		object := &sites.Items[i]
		hosts := object.Status.Hosts
		for _, m := range object.Spec.Maintenance {
			if !slices.ContainsFunc(hosts, func(h v1alpha1.SiteHost) bool { return h.Name == m.Host }) {
				hosts = append(hosts, v1alpha1.SiteHost{Name: m.Host})
			}
		}
		for _, h := range hosts {
			rows = append(rows, hostRow{Site: object.Name, Name: h.Name, Online: h.Online, Maintenance: object.MaintenanceStateOf(h.Name)})
		}
	}
	return rows, nil
}

func newHostListCommand(a *app) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the sites' hosts, and which are drained or fenced",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			hosts, err := listHosts(cmd.Context(), c)
			if err != nil {
				return err
			}
			if output != "" {
				return printData(a.out, output, hosts)
			}
			rows := [][]string{{"SITE", "HOST", "ONLINE", "MAINTENANCE"}}
			for _, h := range hosts {
				rows = append(rows, []string{h.Site, h.Name, fmt.Sprint(h.Online), string(h.Maintenance)})
			}
			return a.printRows(rows)
		},
	}
	addChoiceFlag(cmd, &output, "output", "o", "print the list as data", "json", "yaml")
	return cmd
}

func (a *app) completeHost(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	if c, err := a.connect(ctx); err == nil && len(args) == 0 {
		hosts, _ := listHosts(ctx, c) // Hints may be missing.
		for _, h := range hosts {
			names = append(names, h.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
