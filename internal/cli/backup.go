package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"moorage.dev/moorage/internal/backup"
	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/progress"
	"moorage.dev/moorage/internal/state"
)

func newBackupCommand(a *app) *cobra.Command {
	var keys encryption
	var cluster string
	var keep uint
	cmd := &cobra.Command{
		Use:   "backup FILE|DIRECTORY/|-",
		Short: "Back up the management plane and the tenants' control planes",
		Long: "Back up the management plane and the tenants' control planes, while they run or not. In a directory the archive is\n" +
			"named by the time. It holds every token and key, and no disk's data. It prints the archive's path.",
		Example: "  moorage backup moorage.tar.zst\n  moorage backup /srv/backups/ --keep 14 --recipient age1...\n  moorage backup shop.tar.zst --cluster shop -n acme",
		Args:    oneArgument("name a file, a directory, or - for stdout"),
		RunE: func(cmd *cobra.Command, args []string) error {
			source, err := a.backupSource(cluster, keys)
			if err != nil {
				return err
			}
			target := args[0]
			info, err := os.Stat(target)
			inDirectory := strings.HasSuffix(target, "/") || err == nil && info.IsDir()
			if keep > 0 && !inDirectory {
				return usageError(cmd, fmt.Errorf("--keep goes with a directory; write %s/ to make one", target))
			}
			if target == "-" {
				if file, ok := a.out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
					return errors.New("an archive is not written to a terminal; name a file, or redirect the output")
				}
				return source.Write(cmd.Context(), a.out)
			}
			err = progress.Step(a.errOut, "Backing up", func(func(string)) (err error) {
				if !inDirectory {
					return source.WriteFile(cmd.Context(), target)
				}
				target, err = backup.Series{Source: source, Dir: target, Keep: int(keep)}.Add(cmd.Context(), time.Now())
				return err
			})
			if err == nil {
				printLine(a.out, "%s", target)
			}
			return err
		},
	}
	keys.addFlags(cmd, "")
	cmd.Flags().StringVar(&cluster, "cluster", "", "back up only the control plane of the cluster with this `name`")
	cmd.Flags().UintVar(&keep, "keep", 0, "afterwards, keep only the newest `count` archives in the directory (default: all)")
	must(cmd.RegisterFlagCompletionFunc("cluster", a.completeClusterFlag))
	return cmd
}

var errNotEmbedded = errors.New("backups are of the state directory of `moorage up`; drop --kubeconfig, and run this on Moorage's machine")

func (a *app) backupSource(cluster string, keys encryption) (source backup.Source, err error) {
	switch {
	case a.kubeconfig != "":
		return source, errNotEmbedded
	case a.namespace != "" && cluster == "":
		return source, errors.New("-n goes with --cluster; without both, everything is backed up")
	}
	dir, err := a.existingStateDir()
	if err != nil {
		return source, err
	}
	if source, err = a.sourceIn(dir, keys); err != nil || cluster == "" {
		return source, err
	}
	path, err := a.controlPlaneDir(cluster)
	if err != nil {
		return source, err
	}
	all, err := controlplane.Directories(dir.Clusters())
	i := slices.IndexFunc(all, func(d controlplane.Directory) bool { return d.Path == path })
	if i < 0 {
		return source, cmp.Or(err, fmt.Errorf("%s: %w", path, fs.ErrNotExist))
	}
	source.Cluster = all[i].Owner
	return source, nil
}

func (a *app) sourceIn(dir *state.Dir, keys encryption) (backup.Source, error) {
	recipients, err := keys.parse()
	warn := func(message string) { a.warn("%s", message) }
	return backup.Source{State: dir, Recipients: recipients, Release: version(), Warn: warn}, err
}
