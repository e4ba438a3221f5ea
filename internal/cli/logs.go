package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/process"
)

func newLogsCommand(a *app) *cobra.Command {
	var follow bool
	programs := strings.Join(kubeproc.Programs, ", ")
	cmd := &cobra.Command{
		Use:   "logs NAME [PROGRAM]",
		Short: "Print the log of a cluster's control plane",
		Long: "Print the log of one of a control plane's programs, by default kube-apiserver. It reads the state directory, so\n" +
			"Moorage need not be running. The programs are " + programs + ".",
		Example: "  moorage logs shop kube-controller-manager -f",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) < 1 || len(args) > 2:
				return usageError(cmd, errors.New("name one cluster, and at most one program"))
			case len(args) == 2 && !slices.Contains(kubeproc.Programs, args[1]):
				return fmt.Errorf("a control plane has no program %q; use one of %s", args[1], programs)
			}
			return nil
		},
		ValidArgsFunction: func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 1 {
				return kubeproc.Programs, cobra.ShellCompDirectiveNoFileComp
			}
			return a.completeCluster(cmd, args, prefix)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := a.controlPlaneDir(args[0])
			if err != nil {
				return err
			}
			program := "kube-apiserver"
			if len(args) == 2 {
				program = args[1]
			}
			// printLine escapes each line, since a tenant decides much of what its control plane logs.
			err = process.ReadLog(cmd.Context(), process.LogFile(dir, program), follow, func(line string) { printLine(a.out, "%s", line) })
			if errors.Is(err, os.ErrNotExist) {
				return fmt.Errorf("%s of cluster %s has not started yet; `moorage status` says why", program, args[0])
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing, until interrupted")
	return cmd
}
