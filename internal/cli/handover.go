package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/handover"
	"moorage.dev/moorage/internal/site"
)

func newHandOverCommand(a *app) *cobra.Command {
	var target string
	cmd := &cobra.Command{
		Use:   "hand-over SITE --to-kubeconfig FILE",
		Short: "Give a site to another management plane, ahead of clusterctl move",
		Long: "Give a site to another management plane, with its tenants, images, zones, tokens and taken addresses. This plane\n" +
			"stops calling the site. Nothing changes in Proxmox. It prints the clusterctl commands that move the clusters.",
		Args:              oneArgument("name the ProxmoxSite"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if target == "" {
				return usageError(cmd, errors.New("name the other plane's kubeconfig with --to-kubeconfig"))
			}
			ctx := cmd.Context()
			source, err := a.kubeconfigPath(ctx)
			if err != nil {
				return err
			}
			from, err := a.connect(ctx)
			if err != nil {
				return err
			}
			to, err := (&app{kubeconfig: target}).connect(ctx)
			if err != nil {
				return err
			}
			namespaces, err := handover.Site(ctx, from, to, args[0])
			if err != nil {
				return err
			}
			printLine(a.errOut, "ProxmoxSite %s is handed over. No plane manages a tenant's machines and volumes until its namespace has moved.", args[0])
			for _, namespace := range namespaces {
				printLine(a.out, "%s", site.Command("clusterctl", "move", "--kubeconfig", source, "--to-kubeconfig", target, "--namespace", namespace))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&target, "to-kubeconfig", "", "kubeconfig `file` of the plane that takes the site")
	return cmd
}
