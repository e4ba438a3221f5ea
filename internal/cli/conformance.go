package cli

import "github.com/spf13/cobra"

func newConformanceCommand(*app) *cobra.Command {
	return &cobra.Command{Use: "conformance"}
}
