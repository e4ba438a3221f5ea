package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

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
		printLine(a.errOut, "warning: showing only the kinds that these credentials may list")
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

// loadSnapshot falls back to the kubeconfig's namespace for a tenant, who may not list across namespaces.
func loadSnapshot(ctx context.Context, c *connection, namespace string) (*status.Snapshot, error) {
	snapshot, err := status.Load(ctx, c, namespace)
	if namespace == "" && errors.Is(err, status.ErrNothingToList) {
		return status.Load(ctx, c, c.namespace)
	}
	return snapshot, err
}

// clustersNamed returns at least one cluster, or an error that lists those that exist.
func clustersNamed(report status.Report, name, namespace string) ([]*status.Node, error) {
	var named []*status.Node
	var others []string
	for _, cluster := range report.Clusters {
		if cluster.Name == name {
			named = append(named, cluster)
		}
		others = append(others, cluster.Name+" (-n "+cluster.Namespace+")")
	}
	if len(named) > 0 {
		return named, nil
	}
	if namespace != "" {
		name += " in namespace " + namespace
	}
	if len(others) == 0 {
		return nil, fmt.Errorf("there is no cluster %s, nor any other; make one with `moorage apply`", name)
	}
	return nil, fmt.Errorf("there is no cluster %s; these exist: %s", name, strings.Join(others, ", "))
}

// printData writes value for -o json or -o yaml.
func printData(w io.Writer, format string, value any) error {
	if format == "json" {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	data, err := yaml.Marshal(value)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return err
}
