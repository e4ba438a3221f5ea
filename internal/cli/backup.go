package cli

import "github.com/spf13/cobra"

func newBackupCommand(*app) *cobra.Command {
	return &cobra.Command{Use: "backup"}
}

func newRestoreCommand(*app) *cobra.Command {
	return &cobra.Command{Use: "restore"}
}
