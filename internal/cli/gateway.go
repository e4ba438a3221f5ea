package cli

import "github.com/spf13/cobra"

func newGatewayCommand(*app) *cobra.Command {
	return &cobra.Command{Use: "gateway", Hidden: true}
}
