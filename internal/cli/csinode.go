package cli

import (
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/csinode"
)

func newCSINodeCommand(a *app) *cobra.Command {
	var options csinode.Options
	cmd := &cobra.Command{
		Use:   "csi-node",
		Short: "Mount volumes on a worker; Moorage runs this in each cluster",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Version, options.Log = version(), logr.FromSlogHandler(slog.NewTextHandler(a.errOut, nil))
			return csinode.Serve(cmd.Context(), options)
		},
	}
	cmd.Flags().StringVar(&options.KubeletDir, "kubelet-dir", csinode.DefaultKubeletDir, "the kubelet's `directory`")
	cmd.Flags().StringVar(&options.SysRoot, "sys-root", csinode.DefaultSysRoot, "the `directory` where sysfs is mounted")
	return cmd
}
