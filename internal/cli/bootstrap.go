package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/bootstrap"
	"moorage.dev/moorage/internal/site"
)

func newBootstrapCommand(a *app) *cobra.Command {
	var files []string
	var options bootstrap.Options
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "bootstrap -f FILE",
		Short: "Make a management cluster on VMs, and hand the site over to it",
		Long: "Make a management cluster of one or three Talos VMs, install Cilium, Cluster API, Kamaji and Moorage there, and hand\n" +
			"the site over to it. It needs talosctl, and a `moorage up` that manages the site. It may be interrupted at any\n" +
			"point: the same command goes on from there. docs/bootstrap.md describes the file.",
		Example: "  moorage bootstrap -f examples/bootstrap/management.yaml --dry-run",
		Args:    onlyFiles,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Timeout < 0 {
				return usageError(cmd, errors.New("--timeout must not be negative"))
			}
			cluster, err := bootstrap.Read(files, a.in, a.namespace)
			if err != nil {
				return err
			}
			return a.bootstrap(cmd.Context(), cluster, options, dryRun)
		},
	}
	addFilesFlag(cmd, &files)
	flags := cmd.Flags()
	flags.StringVar(&options.Dir, "output-dir", "", "`directory` for the kubeconfig, the talosconfig and the secrets (default: the cluster's name)")
	flags.BoolVar(&options.HandOver, "hand-over", true, "give the site to the new cluster at the end")
	flags.BoolVar(&dryRun, "dry-run", false, "change nothing: check the file against the site, and print the steps")
	flags.DurationVar(&options.Timeout, "timeout", 30*time.Minute, "how long each step may take; 0 means forever")
	must(cmd.MarkFlagDirname("output-dir"))
	return cmd
}

func (a *app) bootstrap(ctx context.Context, cluster *bootstrap.Cluster, options bootstrap.Options, dryRun bool) (err error) {
	if options.Plane, err = a.connect(ctx); err != nil {
		return err
	}
	options.Dir, options.Progress = cmp.Or(options.Dir, cluster.Metadata.Name), a.errOut
	plan, err := bootstrap.NewPlan(ctx, cluster, options)
	if err != nil {
		return err
	}
	for _, warning := range plan.Warnings() {
		a.warn("%s", warning)
	}
	if dryRun {
		for _, step := range plan.Steps() {
			printLine(a.out, "%s", step)
		}
		return nil
	}
	if err := plan.Run(ctx); err != nil {
		return err
	}
	if crowding := plan.Crowding(); crowding != "" {
		a.warn("%s", crowding)
	}
	printLine(a.out, "Wrote %s, %s and %s. Keep a copy of the last away from these hosts.", plan.Kubeconfig(), plan.Talosconfig(), plan.SecretsFile())
	switch {
	case plan.ManagesItself():
	case !options.HandOver:
		printLine(a.out, "The cluster is ready for ProxmoxSite %s. Run this again without --hand-over=false, or use `moorage hand-over`.", plan.Site())
	case cluster.Spec.ExternalManager:
		printLine(a.out, "ProxmoxSite %s is handed over. Stop `moorage up`, and run: %s", plan.Site(), site.Command("moorage", "manager", "--kubeconfig", plan.Kubeconfig()))
	default:
		printLine(a.out, "The new cluster manages ProxmoxSite %s. Stop `moorage up`, and see: %s", plan.Site(), site.Command("moorage", "status", "--kubeconfig", plan.Kubeconfig()))
	}
	return nil
}
