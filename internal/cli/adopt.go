package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/adopt"
	"moorage.dev/moorage/internal/proxmox"
)

// adoption is the command line of both kinds.
type adoption struct {
	*app
	tokenID string
	dryRun  bool
}

func newAdoptCommand(a *app) *cobra.Command {
	o := &adoption{app: a}
	cmd := group(&cobra.Command{
		Use:   "adopt",
		Short: "Take over the running VMs of capmox and CAPPX, and the disks of proxmox-csi",
	})
	cmd.PersistentFlags().BoolVar(&o.dryRun, "dry-run", false, "make every check and print the steps, but change nothing")
	cmd.PersistentFlags().StringVar(&o.tokenID, "token", "", adminTokenUsage)
	cmd.AddCommand(&cobra.Command{
		Use:               "cluster NAME",
		Short:             "Take over the VMs of a paused cluster, without restarting one",
		Example:           "  moorage adopt cluster shop -n team-a --dry-run",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.run(cmd.Context(), args[0], adopt.Cluster,
				"Adopted. Put the converted manifests wherever the old ones are applied from, and then set the Cluster's spec.paused to false.")
		},
	}, newAdoptVolumesCommand(o))
	return cmd
}

func newAdoptVolumesCommand(o *adoption) *cobra.Command {
	var vouched bool
	cmd := &cobra.Command{
		Use:               "volumes CLUSTER [PERSISTENTVOLUME...]",
		Short:             "Take over an adopted cluster's detached volumes, without copying one",
		Example:           "  moorage adopt volumes shop -n team-a --dry-run",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if vouched && len(args) == 1 {
				return errors.New("--vouch holds only for volumes that are named; name them after the cluster")
			}
			return o.run(cmd.Context(), args[0], func(ctx context.Context, c client.Client, cluster client.ObjectKey, admin proxmox.Token) (*adopt.Plan, error) {
				return adopt.Volumes(ctx, c, cluster, admin, adopt.Selection{Names: args[1:], Vouched: vouched})
			}, "Adopted. The volumes' pods can be started again.")
		},
	}
	cmd.Flags().BoolVar(&vouched, "vouch", false, "take your word that the named volumes' disks are this cluster's, where nothing proves it")
	return cmd
}

func (o *adoption) run(ctx context.Context, name string, planner func(context.Context, client.Client, client.ObjectKey, proxmox.Token) (*adopt.Plan, error), farewell string) error {
	admin, err := adminToken(o.tokenID, "none of Moorage's may touch what is not yet its own")
	if err != nil {
		return err
	}
	c, err := o.connect(ctx)
	if err != nil {
		return err
	}
	plan, err := planner(ctx, c, client.ObjectKey{Namespace: c.namespace, Name: name}, admin)
	if err != nil {
		return err
	}
	for _, warning := range plan.Warnings {
		o.warn("%s", warning)
	}
	for _, step := range plan.Steps {
		if o.dryRun {
			printLine(o.out, "would %s", step.Summary)
			continue
		}
		printLine(o.out, "%s", step.Summary)
		if err := step.Take(ctx); err != nil {
			printLine(o.errOut, "The adoption is unfinished. Leave the cluster as it is, and run the command again to go on.")
			return fmt.Errorf("cluster %s: %w", name, err)
		}
	}
	switch {
	case len(plan.Steps) == 0:
		printLine(o.errOut, "Nothing is left to adopt.")
	case !o.dryRun:
		printLine(o.errOut, "%s", farewell)
	}
	return nil
}
