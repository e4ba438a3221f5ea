package kubeproc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.uber.org/zap"

	"moorage.dev/moorage/internal/safefile"
)

const (
	// VersionFile is in a control plane's directory, and belongs with a snapshot of its data.
	VersionFile = versionFile

	etcdDatabase = etcdData + "/member/snap/db"
	// stagedDir holds data that is to replace the control plane's, and replacedDir what it last replaced.
	stagedDir, replacedDir = "restored", "replaced"

	// A restored etcd starts at a revision that goes by the clock, so that it is ahead of the original and of every
	// earlier copy. leastBump stands in where the clock is wrong.
	revisionsPerMillisecond = 10
	leastBump               = 1_000_000_000
)

// Snapshot writes the data of the control plane in dir as it is at one instant, whether or not its etcd runs.
func Snapshot(ctx context.Context, dir string, w io.Writer) error {
	// A confined etcd owns these files, and must not lead the backup to another cluster's.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	database, err := root.Open(etcdDatabase)
	if err != nil {
		return err
	}
	defer safefile.Release(database)
	// etcd holds this lock while it runs, and waits for it when it starts.
	switch err := safefile.TryShare(database); {
	case err == nil:
		_, err = io.Copy(w, database)
		return err
	case !errors.Is(err, safefile.ErrHeld):
		return err
	}
	if info, err := root.Lstat(etcdSocket); err == nil && info.Mode().Type() != fs.ModeSocket {
		return fmt.Errorf("%s is not a socket", filepath.Join(dir, etcdSocket))
	}
	return streamSnapshot(ctx, dir, w)
}

func streamSnapshot(ctx context.Context, dir string, w io.Writer) error {
	etcd, hangUp, err := dialEtcd(dir)
	if err != nil {
		return err
	}
	defer hangUp()
	// The client would wait for ever.
	probing, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if _, err := etcd.MemberList(probing); err != nil {
		return fmt.Errorf("etcd does not answer (%w); see the logs in %s", err, filepath.Join(dir, "logs"))
	}
	stream, err := etcd.Snapshot(ctx)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, stream)
	return errors.Join(err, stream.Close())
}

// dialEtcd goes through a link, since the socket's own path may be too long to dial.
func dialEtcd(dir string) (etcd *clientv3.Client, hangUp func(), err error) {
	socket, err := filepath.Abs(filepath.Join(dir, etcdSocket))
	if err != nil {
		return nil, nil, err
	}
	short, err := os.MkdirTemp("", "moorage")
	if err != nil {
		return nil, nil, err
	}
	link := filepath.Join(short, "etcd")
	if err = os.Symlink(socket, link); err == nil {
		etcd, err = clientv3.New(clientv3.Config{Endpoints: []string{"unix://" + link}, Logger: zap.NewNop()})
	}
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(short))
	}
	return etcd, func() { _, _ = etcd.Close(), os.RemoveAll(short) }, nil
}

// RestoreSnapshot gives dir, which has no data, that of a snapshot file. All earlier revisions are marked as compacted,
// so a client that watched the original has to list again.
func RestoreSnapshot(file, dir string) (err error) {
	defer func() { // etcd's libraries panic on a damaged database
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is not an etcd snapshot: %v", cause)
		}
	}()
	snapshots := snapshot.NewV3(zap.NewNop())
	status, err := snapshots.Status(file)
	if err != nil {
		return fmt.Errorf("it is not an etcd snapshot: %w", err)
	}
	if status.TotalKey == 0 {
		return errors.New("the etcd snapshot is empty")
	}
	config := etcdConfig()
	return snapshots.Restore(snapshot.RestoreConfig{
		SnapshotPath: file, OutputDataDir: filepath.Join(dir, etcdData),
		Name: config.Name, PeerURLs: []string{config.AdvertisePeerUrls[0].String()},
		InitialCluster: config.InitialCluster, InitialClusterToken: config.InitialClusterToken,
		SkipHashCheck: true, // that of a stopped etcd has no hash
		RevisionBump:  uint64(max(time.Now().UnixMilli()*revisionsPerMillisecond-status.Revision, leastBump)), MarkCompacted: true,
	})
}

// CheckSkew refuses data that one Kubernetes version wrote for another that cannot serve it.
func CheckSkew(wrote, serves string) error { return checkSkew(wrote, serves) }

// Stage leaves data for TakeStaged, beside a control plane that may be running. fill is given an empty directory, for
// RestoreSnapshot and the VersionFile.
func Stage(dir string, fill func(string) error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temporary, err := os.MkdirTemp(dir, "."+stagedDir)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temporary) }()
	if err := fill(temporary); err != nil {
		return err
	}
	if HasStaged(dir) {
		return fmt.Errorf("an earlier restore still waits in %s; see whether `moorage up` runs", filepath.Join(dir, stagedDir))
	}
	return os.Rename(temporary, filepath.Join(dir, stagedDir))
}

// HasStaged reports whether data waits for TakeStaged.
func HasStaged(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, stagedDir))
	return err == nil
}

// TakeStaged stops the programs in dir, and replaces their data with what was staged. It may be cut short and repeated.
func TakeStaged(dir string) error {
	if err := StopOrphans(dir); err != nil {
		return err
	}
	staged, replaced := filepath.Join(dir, stagedDir), filepath.Join(dir, replacedDir)
	exists := func(dir, name string) bool { _, err := os.Lstat(filepath.Join(dir, name)); return err == nil }
	if exists(staged, etcdData) && exists(dir, etcdData) {
		if err := errors.Join(os.RemoveAll(replaced), os.Mkdir(replaced, 0o700)); err != nil {
			return err
		}
	}
	for _, name := range []string{etcdData, versionFile} {
		if !exists(staged, name) {
			continue
		}
		if exists(dir, name) && exists(dir, replacedDir) {
			if err := os.Rename(filepath.Join(dir, name), filepath.Join(replaced, name)); err != nil {
				return err
			}
		}
		if err := os.Rename(filepath.Join(staged, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return os.RemoveAll(staged)
}
