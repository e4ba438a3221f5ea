package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/poll"
	"moorage.dev/moorage/internal/progress"
	"moorage.dev/moorage/internal/restore"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/state"
)

func newRestoreResumeCommand(a *app) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "resume [NAME]",
		Short: "Let a restored Moorage take over, or a cluster go on that it has paused",
		Long: "Let a restored Moorage take its sites over. The original, if it still runs, stops for good. Clusters that differ from\n" +
			"Proxmox stay paused until they are resumed by name, which replaces their missing machines. Run again without a name,\n" +
			"it frees the addresses that it reserved for guests that you have since removed.",
		Example:           "  moorage restore resume\n  moorage restore resume shop -n acme",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeCluster,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			c, dir, err := a.connectRestored(ctx)
			switch {
			case err != nil:
				return err
			case len(args) == 1 && dir.ReadOnly():
				return fmt.Errorf("this Moorage is read-only; run `moorage restore resume` without a name before you resume %s", args[0])
			case len(args) == 1:
				return a.resumeUnit(ctx, c, args[0], force)
			case a.namespace != "":
				return usageError(cmd, fmt.Errorf("-n %s goes with a name; without both, all of Moorage is resumed", a.namespace))
			case dir.ReadOnly():
				return a.takeOver(ctx, c, dir, force)
			}
			printLine(a.errOut, "Moorage is not read-only.")
			freed, err := restore.Release(ctx, c)
			for _, address := range freed {
				printLine(a.out, "%s released", address)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "go on although not all of Proxmox can be read; see docs/backup.md")
	return cmd
}

func (a *app) takeOver(ctx context.Context, c *connection, dir *state.Dir, force bool) error {
	id, err := dir.RestoreID()
	if err != nil {
		return err
	}
	var report *restore.Report
	var warnings []string
	err = progress.Step(a.errOut, "Resuming", func(line func(string)) (err error) {
		warn := func(message string) { warnings = append(warnings, message) }
		if report, err = (restore.Takeover{Client: c, ID: id, Force: force, Progress: line, Warn: warn}).Run(ctx); err != nil {
			return err
		}
		if err := dir.Resume(); err != nil {
			return err
		}
		line("Waiting for `moorage up` to start the controllers")
		return a.awaitWritable(ctx)
	})
	for _, warning := range warnings {
		a.warn("%s", warning)
	}
	if err != nil {
		return err
	}
	if err := printDifferences(a.out, report); err != nil {
		return err
	}
	printLine(a.errOut, "Moorage has resumed.")
	return nil
}

// awaitWritable waits through the restart of the management API.
func (a *app) awaitWritable(ctx context.Context) error {
	return poll.Until(ctx, defaultTimeout, func() (bool, error) {
		c, _, err := a.connectRestored(ctx)
		var sites v1alpha1.ProxmoxSiteList
		if err == nil {
			err = c.List(ctx, &sites)
		}
		if err != nil {
			a.awaitUp(ctx)
			_, err := a.kubeconfigPath(ctx) // Only a Moorage that has ended is a failure.
			return false, err
		}
		return !slices.ContainsFunc(sites.Items, func(s v1alpha1.ProxmoxSite) bool { return metav1.HasAnnotation(s.ObjectMeta, site.ReadOnlyAnnotation) }), nil
	})
}

func (a *app) resumeUnit(ctx context.Context, c *connection, name string, force bool) error {
	unit, err := restore.FindPaused(ctx, c, a.namespace, name)
	if err != nil {
		return err
	}
	replaced, err := unit.Resume(ctx, c, force)
	for _, machine := range replaced {
		printLine(a.out, "machine %s deleted, since it has no guest", machine)
	}
	if err == nil {
		printLine(a.out, "%s resumed", unit)
	}
	return err
}
