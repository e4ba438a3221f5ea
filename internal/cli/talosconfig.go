package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/controlplane"
)

func newTalosconfigCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "talosconfig NAME",
		Short: "Print a talosctl configuration for a cluster's workers",
		Long: "Print a talosctl configuration for a cluster's workers, with the role os:admin for a year. A worker answers only\n" +
			"for itself, so there is a context for each machine.",
		Example:           "  moorage talosconfig shop > shop.talosconfig\n  talosctl --talosconfig shop.talosconfig --context MACHINE logs kubelet",
		Args:              oneArgument("name one cluster"),
		ValidArgsFunction: a.completeCluster,
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			found, err := findCluster(cmd.Context(), c, a.namespace, args[0])
			if err != nil {
				return err
			}
			cluster := client.ObjectKey{Namespace: found.Namespace, Name: found.Name}
			if found.Kind == kubernetesKind.Kind {
				cluster.Name = apps.ClusterName(found.Name)
			}
			config, err := controlplane.Talosconfig(cmd.Context(), c, cluster)
			if err != nil {
				return fmt.Errorf("%s: %w", found.Ref, err)
			}
			_, err = a.out.Write(config)
			return err
		},
	}
}
