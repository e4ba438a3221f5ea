package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/maintenance"
)

func newHostCommand(a *app) *cobra.Command {
	cmd := group(&cobra.Command{
		Use:   "host",
		Short: "Drain, fence, add and remove Proxmox hosts",
	})
	cmd.AddCommand(newHostListCommand(a), newHostDrainCommand(a), newHostFenceCommand(a), newHostUndrainCommand(a), newHostJoinCommand(a), newHostLeaveCommand(a))
	return cmd
}

func newHostListCommand(a *app) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the sites' hosts, and which are drained or fenced",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			hosts, err := maintenance.Hosts(cmd.Context(), c)
			if err != nil {
				return err
			}
			if output != "" {
				return printData(a.out, output, hosts)
			}
			rows := [][]string{{"SITE", "HOST", "ONLINE", "MAINTENANCE"}}
			for _, h := range hosts {
				rows = append(rows, []string{h.Site, h.Name, fmt.Sprint(h.Online), string(h.Maintenance)})
			}
			return printRows(a.out, rows)
		},
	}
	addChoiceFlag(cmd, &output, "output", "o", "print the list as data", "json", "yaml")
	return cmd
}
