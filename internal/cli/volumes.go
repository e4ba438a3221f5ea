package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/broker"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/volume"
)

func newVolumesCommand(a *app) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "volumes",
		Short:   "List every volume and snapshot, and the orphans in Proxmox and in the ledger",
		Example: "  moorage volumes\n  moorage volumes -n acme -o json",
		Args:    noSubcommand,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.listVolumes(cmd.Context(), output) },

		SuggestionsMinimumDistance: 2,
	}
	addChoiceFlag(cmd, &output, "output", "o", "print the list as data", "json", "yaml")

	var timeout time.Duration
	remove := &cobra.Command{
		Use:               "remove NAME... -n TENANT",
		Short:             "Delete orphans, or retained disks that no cluster has, with their data",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, names []string) error {
			if a.namespace == "" {
				return usageError(cmd, errors.New("name the tenant with -n"))
			}
			return a.removeVolumes(cmd.Context(), names, timeout)
		},
	}
	remove.Flags().DurationVar(&timeout, "timeout", defaultTimeout, "how long to wait for each disk to go; 0 means forever")
	cmd.AddCommand(remove, newVolumesRestoreCommand(a), &cobra.Command{
		Use:   "recover",
		Short: "Rebuild the ledger from what Proxmox shows",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.recoverVolumes(cmd.Context()) },
	})
	return cmd
}

// eachSurvey visits the tenant that -n names, or all. One tenant's failure does not stop the others.
func (a *app) eachSurvey(ctx context.Context, visit func(c client.Client, tenant string, s *volume.Survey) error) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	var tenants v1alpha1.ProxmoxTenantList
	if a.namespace == "" {
		err = c.List(ctx, &tenants)
	} else if t, missing := tenant.Of(ctx, c, a.namespace); missing == nil {
		tenants.Items = append(tenants.Items, *t)
	} else {
		err = missing
	}
	if err != nil {
		return err
	}
	sites := site.NewRegistry(c)
	var errs []error
	for i := range tenants.Items {
		name := tenants.Items[i].Name
		survey, err := volume.TakeSurvey(ctx, c, sites, name)
		if err == nil {
			err = visit(c, name, survey)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (a *app) listVolumes(ctx context.Context, output string) error {
	report := struct {
		Disks []volume.Disk `json:"disks"`
		// Gaps is empty if all of Proxmox could be read.
		Gaps []string `json:"gaps"`
	}{Disks: []volume.Disk{}, Gaps: []string{}}
	err := a.eachSurvey(ctx, func(c client.Client, tenant string, s *volume.Survey) error {
		s.AskClusters(ctx, c, broker.References)
		report.Disks = append(report.Disks, s.Disks()...)
		for _, gap := range s.Gaps {
			report.Gaps = append(report.Gaps, "tenant "+tenant+": "+gap)
			a.warn("tenant %s may have more orphans: %s", tenant, gap)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case output != "":
		return printData(a.out, output, report)
	case len(report.Disks) == 0:
		printLine(a.errOut, "No volumes.")
		return nil
	}
	return a.printDisks(report.Disks)
}

func (a *app) printDisks(disks []volume.Disk) error {
	rows := [][]string{{"TENANT", "NAME", "CLUSTER", "CLAIM", "SIZE", "DISK", "ATTACHED TO", "NOTE"}}
	for _, d := range disks {
		var notes []string
		if d.Orphan != "" {
			notes = append(notes, "orphan")
		}
		if d.Retain {
			notes = append(notes, "retained")
		}
		size := resource.NewQuantity(d.SizeBytes, resource.BinarySI)
		rows = append(rows, []string{d.Tenant, d.Name, d.Cluster, d.Claim, size.String(), d.Disk, strings.Join(d.AttachedTo, ","), strings.Join(notes, ",")})
	}
	if err := printRows(a.out, rows); err != nil {
		return err
	}
	for _, d := range disks {
		if d.Problem != "" {
			printLine(a.out, "%s: %s", cmp.Or(d.Name, d.Disk), d.Problem)
		}
	}
	return nil
}

func (a *app) recoverVolumes(ctx context.Context) error {
	count := 0
	err := a.eachSurvey(ctx, func(c client.Client, _ string, s *volume.Survey) error {
		written, err := s.Recover(ctx, c)
		for _, e := range written {
			printLine(a.out, "%s/%s recovered", e.GetNamespace(), e.GetName())
		}
		count += len(written)
		return err
	})
	if err == nil && count == 0 {
		printLine(a.errOut, "The ledger has all that Proxmox shows.")
	}
	return err
}

func (a *app) removeVolumes(ctx context.Context, names []string, timeout time.Duration) error {
	return a.eachSurvey(ctx, func(c client.Client, tenant string, s *volume.Survey) error {
		s.AskClusters(ctx, c, broker.References)
		var errs []error
		for _, name := range names {
			e, err := s.Remove(ctx, c, name)
			if err == nil {
				err = volume.AwaitRemoval(ctx, c, e, timeout)
			}
			if err == nil {
				printLine(a.out, "%s/%s removed", tenant, name)
			}
			errs = append(errs, err)
		}
		return errors.Join(errs...)
	})
}
