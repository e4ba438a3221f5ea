package cli

import (
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/cli/status"
	"moorage.dev/moorage/internal/progress"
)

type statusOptions struct {
	namespace string // empty means all
	cluster   string // empty means everything
	output    string // json, yaml, or empty for the tree
}

func newStatusCommand(a *app) *cobra.Command {
	var options statusOptions
	cmd := &cobra.Command{
		Use:               "status [NAME]",
		Short:             "Show sites, clusters and instances down to their machines, and what is blocking",
		Example:           "  moorage status\n  moorage status shop -n acme -o json",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeCluster,
		RunE: func(cmd *cobra.Command, args []string) error {
			options.namespace = a.namespace
			if len(args) > 0 {
				options.cluster = args[0]
			}
			return a.printStatus(cmd.Context(), options)
		},
	}
	addChoiceFlag(cmd, &options.output, "output", "o", "print the tree as data", "json", "yaml")
	return cmd
}

func (a *app) printStatus(ctx context.Context, options statusOptions) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	snapshot, err := loadSnapshot(ctx, c, options.namespace)
	if err != nil {
		return err
	}
	report := status.Build(snapshot)
	if options.cluster != "" {
		instances := slices.DeleteFunc(slices.Clone(report.Others), func(n *status.Node) bool { return n.Kind != status.InstanceKind || n.Name != options.cluster })
		clusters, err := clustersNamed(report, options.cluster, snapshot.Namespace)
		if err != nil && len(instances) == 0 {
			return err
		}
		report = report.Only(append(clusters, instances...)...)
	}
	if snapshot.Partial {
		a.warn("showing only the kinds that these credentials may list")
	}
	switch {
	case options.output != "":
		return printData(a.out, options.output, report)
	case len(report.Roots()) > 0:
		_, err = io.WriteString(a.out, report.Text(progress.PaletteFor(a.out)))
	case snapshot.Namespace != "":
		printLine(a.errOut, "Nothing in namespace %s.", snapshot.Namespace)
	default:
		printLine(a.errOut, "Nothing yet. Connect a Proxmox cluster with `moorage setup`.")
	}
	return err
}
