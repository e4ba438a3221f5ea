package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/maintenance"
	"moorage.dev/moorage/internal/poll"
	"moorage.dev/moorage/internal/progress"
)

// maintenanceOptions are the flags of drain, fence and undrain.
type maintenanceOptions struct {
	site, output string
	wait         bool
	timeout      time.Duration
}

// hostMaintenance is one run of those commands.
type hostMaintenance struct {
	*app
	host   *maintenance.Host
	output string
}

// maintenanceCommand completes cmd with the host's argument and the common flags.
func (a *app) maintenanceCommand(cmd *cobra.Command, o *maintenanceOptions, run func(*hostMaintenance, context.Context) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = cobra.ExactArgs(1), a.completeHost
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := a.connect(cmd.Context())
		if err != nil {
			return err
		}
		host, err := maintenance.Find(cmd.Context(), c, o.site, args[0])
		if err != nil {
			return err
		}
		host.Wait, host.Timeout = o.wait, o.timeout
		return run(&hostMaintenance{app: a, host: host, output: o.output}, cmd.Context())
	}
	cmd.Flags().StringVar(&o.site, "site", "", "the host's ProxmoxSite, if several have a host of that name")
	cmd.Flags().BoolVar(&o.wait, "wait", true, "wait until Moorage has done what it can; it carries on without the command")
	cmd.Flags().DurationVar(&o.timeout, "timeout", copyTimeout, "how long --wait waits; 0 means forever")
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
	}, &o, (*hostMaintenance).drain)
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
	}, &o, func(m *hostMaintenance, ctx context.Context) error { return m.fence(ctx, yes) })
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask on a terminal whether the host is off")
	addChoiceFlag(cmd, &o.output, "output", "o", "print what is left as data", "json", "yaml")
	return cmd
}

func newHostUndrainCommand(a *app) *cobra.Command {
	return a.maintenanceCommand(&cobra.Command{
		Use:     "undrain HOST",
		Aliases: []string{"unfence"},
		Short:   "End a host's drain or fence; nothing moves back",
	}, &maintenanceOptions{}, (*hostMaintenance).undrain)
}

func (m *hostMaintenance) drain(ctx context.Context) error {
	if err := m.host.Drain(ctx); err != nil || !m.host.Wait {
		return err
	}
	left, err := m.awaitGuests(ctx)
	if err != nil {
		return err
	}
	if own := slices.DeleteFunc(left, func(g maintenance.Guest) bool { return g.Tenant == "" }); len(own) > 0 {
		return fmt.Errorf("host %s is closed, but %d of Moorage's guests cannot leave it; they go down with the host, and Moorage keeps trying until it is undrained", m.host.Name, len(own))
	}
	printLine(m.errOut, "Host %s is drained. Afterwards, run `moorage host undrain %[1]s`.", m.host.Name)
	return nil
}

func (m *hostMaintenance) fence(ctx context.Context, yes bool) error {
	err := m.host.Fence(ctx, func() error {
		if p := m.newPrompt(ctx, yes); p.interactive() {
			if sure, err := p.confirm("If " + m.host.Name + " still runs, a fence damages its volumes. Is its power off?"); err != nil || !sure {
				return cmp.Or(err, errors.New("nothing was changed"))
			}
		}
		return nil
	})
	if err != nil || !m.host.Wait {
		return err
	}
	if _, err := m.awaitGuests(ctx); err != nil {
		return err
	}
	printLine(m.errOut, "Host %s is fenced. Once it is back, run `moorage host undrain %[1]s`.", m.host.Name)
	return nil
}

func (m *hostMaintenance) undrain(ctx context.Context) error {
	if err := m.host.Undrain(ctx); err != nil {
		return err
	}
	printLine(m.errOut, "Host %s is open.", m.host.Name)
	return nil
}

// awaitGuests shows the host's guests until none is leaving, and then prints and returns what is left.
func (m *hostMaintenance) awaitGuests(ctx context.Context) ([]maintenance.Guest, error) {
	display, shown := progress.New(m.errOut), map[string]progress.Item{}
	left, err := m.host.AwaitGuests(ctx, func(guests []maintenance.Guest) { display.Show(guestItems(shown, guests)...) })
	display.Close()
	if err != nil && !errors.Is(err, poll.ErrTimedOut) {
		return nil, err
	}
	return left, cmp.Or(m.printGuests(left), err)
}

// guestItems shows what has left as done.
func guestItems(shown map[string]progress.Item, guests []maintenance.Guest) (items []progress.Item) {
	for name := range shown {
		shown[name] = progress.Item{Name: name, State: progress.Done, Detail: "has left"}
	}
	for _, g := range guests {
		item := progress.Item{Name: g.Kind + " " + g.Tenant + "/" + g.Name, State: progress.Blocked, Detail: g.Message}
		if g.Leaving {
			item.State = progress.Working
		}
		shown[item.Name] = item
	}
	for _, name := range slices.Sorted(maps.Keys(shown)) {
		items = append(items, shown[name])
	}
	return items
}

func (m *hostMaintenance) printGuests(guests []maintenance.Guest) error {
	if m.output != "" {
		return printData(m.out, m.output, struct {
			Site string              `json:"site"`
			Host string              `json:"host"`
			Left []maintenance.Guest `json:"left"`
		}{m.host.Site.Name, m.host.Name, guests})
	}
	if len(guests) == 0 {
		return nil
	}
	rows := [][]string{{"LEFT", "TENANT", "NAME", "VMID", "WHY"}}
	for _, g := range guests {
		rows = append(rows, []string{g.Kind, g.Tenant, g.Name, strconv.Itoa(g.VMID), g.Message})
	}
	return printRows(m.out, rows)
}
