package cli

import (
	"context"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/convert"
)

func newConvertCommand(a *app) *cobra.Command {
	var files []string
	var options convert.Options
	cmd := &cobra.Command{
		Use:   "convert -f FILE",
		Short: "Rewrite manifests of capmox, CAPPX and proxmox-csi as Moorage's",
		Long: "Rewrite manifests of capmox, CAPPX and proxmox-csi as Moorage's, on stdout, which may hold a token.\n" +
			"Whatever is not carried over is listed on stderr. Convert all the files of a namespace in one command.",
		Example: "  moorage convert -f cluster.yaml -f cloud-config.yaml > moorage.yaml\n  moorage convert -f cluster-template.yaml -n shop --site dc1 --storage ceph",
		Args:    onlyFiles,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Namespace, options.SiteExists = a.namespace, cmd.Flags().Changed("site")
			return a.convert(cmd.Context(), files, options)
		},
	}
	addFilesFlag(cmd, &files)
	cmd.Flags().StringVar(&options.Site, "site", defaultSite, "put the tenants on the existing site of this `name`, and write no site or token")
	cmd.Flags().StringSliceVar(&options.Storages, "storage", nil, "a `storage` for the tenants, such as the one with their templates; may be repeated")
	return cmd
}

func (a *app) convert(ctx context.Context, files []string, options convert.Options) error {
	result, err := interruptible(ctx, func() (convert.Result, error) { return convert.Files(files, a.in, options) })
	if err != nil {
		return err
	}
	for _, note := range result.Notes {
		a.warn("%s", note.Text)
		for _, command := range note.Commands {
			printLine(a.errOut, "    %s", command)
		}
	}
	_, err = a.out.Write(result.Manifests)
	return err
}
