package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/metrics"
)

type tenantUsage struct {
	Name      string          `json:"name"`
	Site      string          `json:"site"`
	Resources []metrics.Usage `json:"resources"`
}

func newTenantUsageCommand(a *app) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:               "usage [NAME]",
		Short:             "Show what each tenant holds against its quota",
		Example:           "  moorage tenant usage\n  moorage tenant usage acme -o json",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeNamespace,
		RunE: func(cmd *cobra.Command, args []string) error {
			tenants, err := a.readUsage(cmd.Context(), append(args, a.namespace)[0])
			switch {
			case err != nil:
				return err
			case output != "":
				return printData(a.out, output, map[string][]tenantUsage{"tenants": tenants})
			case len(tenants) == 0:
				printLine(a.errOut, "No tenants.")
				return nil
			}
			return a.printUsage(tenants)
		},
	}
	addChoiceFlag(cmd, &output, "output", "o", "print the figures as data", "json", "yaml")
	return cmd
}

// readUsage takes an empty name for all tenants.
func (a *app) readUsage(ctx context.Context, name string) ([]tenantUsage, error) {
	c, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	var tenants v1alpha1.ProxmoxTenantList
	if name != "" {
		tenant, err := findTenant(ctx, c, name)
		if err != nil {
			return nil, err
		}
		tenants.Items = append(tenants.Items, *tenant)
	} else if err := c.List(ctx, &tenants); err != nil {
		return nil, err
	}
	usage := make([]tenantUsage, len(tenants.Items))
	for i := range tenants.Items {
		tenant := &tenants.Items[i]
		resources, err := metrics.UsageOf(ctx, c, tenant)
		if err != nil {
			return nil, fmt.Errorf("tenant %s: %w", tenant.Name, err)
		}
		usage[i] = tenantUsage{Name: tenant.Name, Site: tenant.Spec.Site, Resources: resources}
	}
	return usage, nil
}

func (a *app) printUsage(tenants []tenantUsage) error {
	rows := [][]string{{"TENANT", "RESOURCE", "USED", "QUOTA"}}
	for _, tenant := range tenants {
		for _, u := range tenant.Resources {
			name := u.Resource
			if u.Storage != "" {
				name += " on " + u.Storage
			}
			rows = append(rows, []string{tenant.Name, name, figure(&u.Used, u.Bytes), figure(u.Quota, u.Bytes)})
		}
	}
	return printRows(a.out, rows)
}

func figure(value *int64, bytes bool) string {
	switch {
	case value == nil:
		return "-"
	case bytes:
		return resource.NewQuantity(*value, resource.BinarySI).String()
	}
	return strconv.FormatInt(*value, 10)
}
