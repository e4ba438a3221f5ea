package cli

import (
	"log/slog"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/gateway/agent"
)

func newGatewayCommand(a *app) *cobra.Command {
	var options agent.Options
	cmd := &cobra.Command{
		Use:    "gateway",
		Short:  "Route a VPC's subnets and forward its load balancers",
		Hidden: true, // Moorage runs it in gateway guests.
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Log = slog.New(slog.NewTextHandler(a.errOut, nil))
			return agent.Run(cmd.Context(), options)
		},
	}
	// The seeds of existing gateways pass these.
	flags := cmd.Flags()
	flags.StringVar(&options.Identity, "identity", "", "the `file` with the management plane's address and this gateway's token")
	flags.StringVar(&options.DataDir, "data-dir", "/var/lib/moorage", "the `directory` that keeps the configuration for the next boot")
	flags.StringVar(&options.RunDir, "run-dir", "/run/moorage", "the `directory` for HAProxy's files")
	flags.StringVar(&options.Program, "program", "", "the `digest` of the archive that this program came in")
	flags.StringVar(&options.Installer, "installer", "", "the `command` that installs another")
	must(cmd.MarkFlagRequired("identity"))
	return cmd
}
