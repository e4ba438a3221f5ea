package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/process"
)

const followInterval = 250 * time.Millisecond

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
			err = a.printLog(cmd.Context(), process.LogFile(dir, program), follow)
			if errors.Is(err, os.ErrNotExist) {
				return fmt.Errorf("%s of cluster %s has not started yet; `moorage status` says why", program, args[0])
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing, until interrupted")
	return cmd
}

// controlPlaneDir takes the name of a Kubernetes or of a LocalControlPlane.
func (a *app) controlPlaneDir(name string) (string, error) {
	if a.kubeconfig != "" {
		return "", errors.New("logs are read from the state directory; drop --kubeconfig, and run this on Moorage's machine")
	}
	dir, err := a.existingStateDir()
	if err != nil {
		return "", err
	}
	found, err := controlplane.Directories(dir.Clusters())
	if err != nil {
		return "", err
	}
	found = slices.DeleteFunc(found, func(d controlplane.Directory) bool {
		return d.Owner.Name != name && d.Owner.Name != apps.ClusterName(name) || a.namespace != "" && d.Owner.Namespace != a.namespace
	})
	switch len(found) {
	case 0:
		return "", fmt.Errorf("no cluster %s has a control plane in %s; `moorage status` lists the clusters", name, dir.Path())
	case 1:
		return found[0].Path, nil
	}
	var choices []string
	for _, d := range found {
		choices = append(choices, fmt.Sprintf("%s in %s", d.Owner, d.Path))
	}
	return "", fmt.Errorf("several control planes match %s; choose with -n: %s", name, strings.Join(choices, ", "))
}

// printLog escapes what it prints, since a tenant decides much of what its control plane logs.
func (a *app) printLog(ctx context.Context, path string, follow bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var log io.Reader = file
	if follow {
		log = followed{ctx: ctx, file: file}
	}
	if earlier, err := os.Open(path + process.RotatedSuffix); err == nil {
		defer func() { _ = earlier.Close() }()
		log = io.MultiReader(earlier, log)
	}
	for lines := bufio.NewReader(log); ; {
		line, err := lines.ReadString('\n')
		if line != "" {
			printLine(a.out, "%s", line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// followed is a log that ends only with its context.
type followed struct {
	ctx  context.Context
	file *os.File
}

func (f followed) Read(p []byte) (int, error) {
	for {
		if n, err := f.file.Read(p); !errors.Is(err, io.EOF) {
			return n, err
		}
		select {
		case <-f.ctx.Done():
			return 0, io.EOF
		case <-time.After(followInterval):
		}
		offset, seekErr := f.file.Seek(0, io.SeekCurrent)
		info, err := f.file.Stat()
		if err == nil && info.Size() < offset { // rotation empties the file in place
			_, err = f.file.Seek(0, io.SeekStart)
		}
		if err := errors.Join(seekErr, err); err != nil {
			return 0, err
		}
	}
}
