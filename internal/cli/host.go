package cli

import "github.com/spf13/cobra"

func newHostCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "host"}
	cmd.AddCommand(newHostJoinCommand(a), newHostLeaveCommand(a))
	return cmd
}
