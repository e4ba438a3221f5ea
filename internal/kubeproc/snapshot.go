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
	etcdDatabase = etcdData + "/member/snap/db"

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
