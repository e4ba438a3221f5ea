package cli

import "github.com/spf13/cobra"

func newHostJoinCommand(*app) *cobra.Command {
	return &cobra.Command{Use: "join"}
}

func newHostLeaveCommand(*app) *cobra.Command {
	return &cobra.Command{Use: "leave"}
}
