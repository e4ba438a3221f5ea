package cli

import (
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/site"
)

func newSimCommand(a *app) *cobra.Command {
	options := simOptions{latency: "none", guests: "simulated"}
	var verbose bool
	cmd := &cobra.Command{
		Use:     "sim",
		Short:   "Run a simulated Proxmox cluster, until interrupted",
		Example: "  moorage sim --state lab &\n  set -a; . lab/proxmox.env",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := a.stateDir()
			if err != nil {
				return err
			}
			if verbose {
				options.console = logr.FromSlogHandler(slog.NewTextHandler(a.errOut, &slog.HandlerOptions{Level: slog.LevelDebug}))
			}
			s, err := startSimulation(cmd.Context(), options)
			if err != nil {
				return err
			}
			defer s.stop()
			if err := s.publish(dir); err != nil {
				return err
			}
			printLine(a.errOut, "Simulated Proxmox VE is at %s. For its credentials: set -a; %s", s.server.URL(), site.Command(".", dir.ProxmoxEnv()))
			<-cmd.Context().Done()
			return nil
		},
	}
	cmd.Flags().StringVar(&options.topologyFile, "topology", "", "YAML `file` of hosts, storages and bridges (default: three hosts)")
	cmd.Flags().StringVar(&options.listen, "listen", "127.0.0.1:0", "`address:port` of the API; port 0 picks a free one")
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "show the guests' consoles")
	addChoiceFlag(cmd, &options.latency, "latency", "", "how long calls and tasks take", "none", "typical")
	addChoiceFlag(cmd, &options.guests, "guests", "", "what a Talos VM becomes; namespaces runs a real kubelet, and needs root", "simulated", "namespaces")
	return cmd
}
