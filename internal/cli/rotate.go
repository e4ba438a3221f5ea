package cli

import "github.com/spf13/cobra"

func newRotateCommand(*app) *cobra.Command {
	return &cobra.Command{Use: "rotate"}
}
