package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"moorage.dev/moorage/internal/backup"
	"moorage.dev/moorage/internal/progress"
	"moorage.dev/moorage/internal/restore"
	"moorage.dev/moorage/internal/state"
)

type restoration struct {
	*app
	keys    decryption
	cluster string
	dryRun  bool
}

func newRestoreCommand(a *app) *cobra.Command {
	o := &restoration{app: a}
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Restore a backup into an empty state directory, or one cluster's control plane into a running Moorage",
		Long: "Restore a backup into an empty state directory. `moorage up` then starts read-only, and lists how Proxmox differs,\n" +
			"until `moorage restore resume`. With --cluster, it takes one cluster's own objects back in time instead.",
		Example: "  moorage restore moorage.tar.zst --state /var/lib/moorage\n  moorage restore moorage.tar.zst.age --identity key.txt --dry-run\n" +
			"  moorage restore moorage.tar.zst --cluster shop -n acme",
		Args: oneArgument("name the backup's file, or run `moorage restore status` or `moorage restore resume`"),
		PersistentPreRunE: func(*cobra.Command, []string) error {
			if a.kubeconfig != "" {
				return errNotEmbedded
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), args[0]) },
	}
	o.keys.addFlags(cmd)
	cmd.Flags().StringVar(&o.cluster, "cluster", "", "restore only the control plane of the cluster with this `name`")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "check the archive and say what it holds, but write nothing")
	must(cmd.RegisterFlagCompletionFunc("cluster", a.completeClusterFlag))
	cmd.AddCommand(newRestoreStatusCommand(a), newRestoreResumeCommand(a))
	return cmd
}

func (o *restoration) run(ctx context.Context, path string) error {
	if o.namespace != "" && o.cluster == "" {
		return errors.New("-n goes with --cluster; without both, everything is restored")
	}
	archive, closeFile, err := o.open(ctx, path)
	if err != nil {
		return err
	}
	defer closeFile()
	what := fmt.Sprintf("the management plane and its clusters' control planes (%d)", len(archive.ControlPlanes))
	if archive.Cluster != "" {
		what = "the control plane " + archive.Cluster
	}
	printLine(o.out, "%s is a backup of %s, made at %s by Moorage %s", path, what, archive.CreatedAt.Format(time.RFC3339), archive.Release)
	switch {
	case o.cluster != "":
		return o.restoreCluster(ctx, archive)
	case o.dryRun:
		for _, cp := range archive.ControlPlanes {
			printLine(o.out, "  %s (Kubernetes %s)", cp.Name, cp.Version)
		}
		if archive.Cluster != "" {
			return nil
		}
	case archive.Cluster != "":
		return fmt.Errorf("%s holds only the control plane %s; to put that into a running Moorage, name its cluster with --cluster", path, archive.Cluster)
	}
	if err := archive.CheckWhole(); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	} else if o.dryRun {
		return nil
	}
	dir, err := o.stateDir()
	if err != nil {
		return err
	}
	if err := progress.Step(o.errOut, "Restoring", func(func(string)) error { return archive.Restore(ctx, dir) }); err != nil {
		return err
	}
	printLine(o.errOut, "Restored into %s. Run `moorage up` on it: it starts read-only, and lists how Proxmox differs.", dir.Path())
	return nil
}

// open returns an archive that has been read to its end.
func (o *restoration) open(ctx context.Context, path string) (archive *backup.Archive, closeFile func(), err error) {
	identities, err := o.keys.parse()
	if err != nil {
		return nil, nil, err
	}
	info, err := os.Stat(path)
	if path == "-" || err == nil && !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not a regular file; a backup is read twice, to check it and to unpack it, so name one archive's file", path)
	} else if err != nil {
		return nil, nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	closeFile = func() { _ = file.Close() }
	archive, err = backup.Verify(ctx, io.NewSectionReader(file, 0, info.Size()), identities)
	if errors.Is(err, backup.ErrEncrypted) {
		err = fmt.Errorf("%w; pass --identity or --passphrase-file", err)
	}
	if err != nil {
		closeFile()
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return archive, closeFile, nil
}

func (o *restoration) restoreCluster(ctx context.Context, archive *backup.Archive) error {
	found := slices.DeleteFunc(slices.Clone(archive.ControlPlanes), func(cp backup.ControlPlane) bool { return !o.means(o.cluster, cp.Name) })
	switch {
	case len(found) == 0:
		return fmt.Errorf("the backup has no cluster %s; --dry-run without --cluster lists those that it has", o.cluster)
	case len(found) > 1:
		return fmt.Errorf("the backup has several clusters named %s; choose with -n", o.cluster)
	}
	c, err := o.connect(ctx)
	if err != nil {
		return err
	}
	dir, err := o.existingStateDir()
	if err != nil {
		return err
	}
	if dir.ReadOnly() {
		return errors.New("this Moorage is read-only, and runs no control plane; run `moorage restore resume` first")
	}
	cp := found[0]
	job := restore.ControlPlane{
		Client: c, Name: cp.Name, ID: cp.ID, Version: cp.Version, Dir: filepath.Join(dir.Clusters(), cp.ID),
		Stage: func(ctx context.Context) error { return archive.Stage(ctx, dir, cp) },
	}
	if o.dryRun {
		return job.Check(ctx)
	}
	var report *restore.Report
	err = progress.Step(o.errOut, "Restoring the control plane", func(line func(string)) (err error) {
		job.Progress = line
		report, err = job.Run(ctx)
		return err
	})
	if err != nil {
		return err
	}
	return printDifferences(o.out, report)
}

func (a *app) connectRestored(ctx context.Context) (*connection, *state.Dir, error) {
	a.awaitUp(ctx)
	c, err := a.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	dir, err := a.existingStateDir()
	return c, dir, err
}
