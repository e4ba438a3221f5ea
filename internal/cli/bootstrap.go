package cli

import "github.com/spf13/cobra"

func newBootstrapCommand(*app) *cobra.Command {
	return &cobra.Command{Use: "bootstrap"}
}
