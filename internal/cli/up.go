package cli

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/embedded"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/progress"
	"moorage.dev/moorage/internal/restore"
)

func newUpCommand(a *app) *cobra.Command {
	var verbose bool
	var metricsAddress string
	var backups scheduledBackups
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Run Moorage on this machine, until interrupted",
		Long: "Run Moorage on this machine, until interrupted: the management API, Cluster API, the controllers and the\n" +
			"tenants' control planes. Everything is kept in the state directory. The control planes keep serving after it has\n" +
			"stopped, until `moorage down`.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := a.stateDir()
			if err != nil {
				return err
			}
			backUp, err := backups.prepare(a, dir)
			if err != nil {
				return usageError(cmd, err)
			}
			log := a.startLog(dir, verbose)
			return a.run(cmd.Context(), embedded.Options{State: dir, Log: log, MetricsAddress: metricsAddress}, backUp)
		},
	}
	addVerboseFlag(cmd, &verbose)
	backups.addFlags(cmd)
	cmd.Flags().StringVar(&metricsAddress, "metrics-address", "", "serve Prometheus metrics at this `host:port` (default: nowhere)")
	return cmd
}

// run is `moorage up`. backUp runs beside the controllers, until its context ends.
func (a *app) run(ctx context.Context, options embedded.Options, backUp func(context.Context, logr.Logger)) error {
	dir := options.State
	if dir.ReadOnly() {
		if err := a.runReadOnly(ctx, options); err != nil || ctx.Err() != nil {
			return err
		}
	}
	moorage, err := a.up(ctx, options)
	if err != nil {
		return err
	}
	printLine(a.errOut, "Moorage is running. The management API is in %s, and the log in %s.", dir.Kubeconfig(), logPath(dir))
	if err := kubeproc.CanConfine(); err != nil {
		a.warn("control planes cannot be confined on this machine (%v); see docs/service.md", err)
	}
	scheduled, cancel := context.WithCancel(ctx)
	var backups sync.WaitGroup
	backups.Go(func() { backUp(scheduled, options.Log) })
	moorage.Wait(ctx)
	cancel()
	backups.Wait()
	err = a.down(moorage)
	if count := embedded.RunningControlPlanes(dir); count > 0 {
		printLine(a.errOut, "The tenants' control planes keep serving (%d running); `moorage down` stops them.", count)
	}
	return err
}

// runReadOnly returns once a restored directory has been resumed, or ctx has ended.
func (a *app) runReadOnly(ctx context.Context, options embedded.Options) error {
	var report *restore.Report
	var failure error
	options.Restored = func(r *restore.Report, err error) { report, failure = r, err }
	moorage, err := a.up(ctx, options)
	if err != nil {
		return err
	}
	if failure == nil {
		failure = printDifferences(a.errOut, report)
	}
	if failure != nil {
		a.warn("the comparison with Proxmox failed: %v", failure)
	}
	printLine(a.errOut, "Moorage is read-only: it was restored from a backup, and runs no controller and no tenant's control plane. "+
		"`moorage restore status` compares it with Proxmox again, and `moorage restore resume` lets it take over.")
	moorage.Wait(ctx)
	return a.down(moorage)
}

func (a *app) up(ctx context.Context, options embedded.Options) (moorage *embedded.Moorage, err error) {
	err = progress.Step(a.errOut, "Starting Moorage", func(report func(string)) error {
		options.Progress = report
		moorage, err = embedded.Start(ctx, options)
		return err
	})
	return moorage, err
}

func (a *app) down(moorage *embedded.Moorage) error {
	return progress.Step(a.errOut, "Stopping Moorage", func(func(string)) error { return moorage.Stop() })
}
