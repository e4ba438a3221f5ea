package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/talos"
)

func newTalosTrustCommand(a *app) *cobra.Command {
	var address, name, dir string
	cmd := &cobra.Command{
		Use:    "talos-trust",
		Short:  "Sign the Talos certificates of one cluster's workers",
		Hidden: true, // Moorage runs it beside each API server of Kamaji's.
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			printLine(a.errOut, "Serving the workers of %s on %s.", name, address)
			return controlplane.ServeOneCluster(cmd.Context(), address, name, dir)
		},
	}
	cmd.Flags().StringVar(&address, "listen", fmt.Sprint(":", talos.TrustPort), "the `address` to listen on")
	cmd.Flags().StringVar(&name, "name", "", "the `host` name by which workers know the cluster")
	cmd.Flags().StringVar(&dir, "credentials", "", "the `directory` with ca.crt, ca.key and token")
	must(cmd.MarkFlagRequired("name"))
	must(cmd.MarkFlagRequired("credentials"))
	return cmd
}
