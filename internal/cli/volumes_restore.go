package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/broker"
	"moorage.dev/moorage/internal/progress"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/volume"
)

type volumeRestoreOptions struct {
	only    []string
	storage string
	timeout time.Duration
}

func newVolumesRestoreCommand(a *app) *cobra.Command {
	var o volumeRestoreOptions
	cmd := &cobra.Command{
		Use:   "restore VMID -n TENANT",
		Short: "Copy the volumes of a VM that was restored from a Proxmox backup, and print a claim for each",
		Long:  "First restore the backup of a worker or a holder under a free VMID, in the tenant's pool. Do not start it. Moorage only reads that VM.",
		Example: "  qmrestore pbs:backup/vm/10004/2026-05-01T02:00:00Z 990 --pool moorage-acme\n" +
			"  moorage volumes restore 990 -n acme --only shop/data | kubectl --kubeconfig shop.kubeconfig apply -f -",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			vmid, err := strconv.Atoi(args[0])
			if err != nil {
				return usageError(cmd, fmt.Errorf("%q is not a VMID; restore the backup with qmrestore first, and name the VM that it made", args[0]))
			}
			if a.namespace == "" {
				return usageError(cmd, errors.New("name the tenant with -n"))
			}
			return a.restoreVolumes(cmd.Context(), vmid, o)
		},
	}
	cmd.Flags().StringArrayVar(&o.only, "only", nil, "a volume to restore, by its `claim` (NAMESPACE/NAME), handle or slot; may be repeated (default all)")
	cmd.Flags().StringVar(&o.storage, "storage", "", "the tenant's storage for the copies (default the one that each disk was restored to)")
	cmd.Flags().DurationVar(&o.timeout, "timeout", copyTimeout, "how long to wait for each copy; 0 means forever")
	return cmd
}

func (a *app) restoreVolumes(ctx context.Context, vmid int, o volumeRestoreOptions) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	grant, err := tenant.Open(ctx, c, site.NewRegistry(c), a.namespace)
	if err != nil {
		return err
	}
	found, err := volume.FindRestored(ctx, grant, vmid)
	if err != nil {
		return site.Explain(err)
	}
	if found, err = volume.ChooseRestored(found, o.only); err != nil {
		return err
	}
	for _, r := range found {
		r.Entry.Spec.Storage = cmp.Or(o.storage, r.Entry.Spec.Storage)
		if err := grant.Check(tenant.Use{Storage: r.Entry.Spec.Storage}); err != nil {
			return fmt.Errorf("%w; --storage chooses where the copy goes", err)
		}
	}
	inventory, err := grant.Site.Inventory(ctx)
	if err != nil {
		return site.Explain(err)
	}
	// Nothing is printed until all are there, so that a pipe to kubectl gets all or nothing.
	var manifests []any
	for _, r := range found {
		err := progress.Step(a.errOut, "copying "+cmp.Or(r.Claim, r.Slot)+" to "+r.Entry.Name, func(func(string)) error { return volume.CopyRestored(ctx, c, r.Entry, o.timeout) })
		if err != nil {
			return err
		}
		persistent, claim := broker.Restored(r.Entry, inventory)
		manifests = append(manifests, persistent, claim)
	}
	for _, manifest := range manifests {
		printLine(a.out, "---")
		if err := printData(a.out, "yaml", manifest); err != nil {
			return err
		}
	}
	printLine(a.errOut, "Apply the output in one of the tenant's clusters. Then destroy the restored VM, before its host starts it: qm set %d --protection 0 && qm destroy %[1]d", vmid)
	return nil
}
