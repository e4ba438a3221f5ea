package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"filippo.io/age"
	"k8s.io/apimachinery/pkg/types"

	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/plane"
	"moorage.dev/moorage/internal/safefile"
	"moorage.dev/moorage/internal/state"
)

// Source says what to back up, and for whom.
type Source struct {
	State *state.Dir
	// Cluster, if set, names the one LocalControlPlane to back up in place of everything.
	Cluster types.NamespacedName
	// Recipients, if any, are those who can decrypt the archive.
	Recipients []age.Recipient
	// Release is this Moorage's version.
	Release string
	// Warn is told of each control plane that is left out.
	Warn func(message string)

	// lost, if set, is told of each that is left out although it has had data.
	lost func()
}

// WriteFile replaces a file with an archive that only its owner can read. A backup that fails leaves the file as it was.
func (s Source) WriteFile(ctx context.Context, file string) error {
	if info, err := os.Lstat(file); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; name another", file)
	}
	return safefile.WriteStream(file, func(w io.Writer) error { return s.Write(ctx, w) })
}

// Write makes an archive. Nothing has to stop for it, and nothing has to run.
func (s Source) Write(ctx context.Context, out io.Writer) error {
	header, whole := Header{Format: format, CreatedAt: time.Now().UTC().Truncate(time.Second), Release: s.Release}, s.Cluster.Name == ""
	if !whole {
		header.Cluster = s.Cluster.String()
	}
	w, err := newWriter(out, header, s.Recipients)
	if err != nil {
		return err
	}
	// The plane comes first, so that every control plane that it knows of is there by the time they are listed.
	if whole {
		if err := s.addPlane(ctx, w); err != nil {
			return err
		}
	}
	directories, err := controlplane.Directories(s.State.Clusters())
	if err != nil {
		return err
	}
	count := 0
	for _, d := range directories {
		if d.Owner.Name == "" || !whole && d.Owner != s.Cluster {
			continue
		}
		switch err := s.addData(ctx, w, d.Path, clustersDir+"/"+filepath.Base(d.Path), controlplane.OwnerFile, kubeproc.ConfinedFile); {
		case errors.Is(err, errNoData), errors.Is(err, errDataGone):
			s.Warn(fmt.Sprintf("the control plane %s is left out: %v", d.Owner, err))
			if s.lost != nil && errors.Is(err, errDataGone) {
				s.lost()
			}
		case err != nil:
			return fmt.Errorf("the control plane %s: %w", d.Owner, err)
		default:
			count++
		}
	}
	switch {
	case !whole && count != 1:
		return fmt.Errorf("%s has the data of %d control planes named %s, and must have that of one", s.State.Clusters(), count, s.Cluster)
	case count > maxClusters:
		return fmt.Errorf("a backup holds at most %d control planes, and there are %d", maxClusters, count)
	}
	return w.finish()
}

func (s Source) addPlane(ctx context.Context, w *writer) error {
	identity, err := os.ReadFile(plane.IdentityFile(s.State))
	if err == nil {
		err = w.addBytes(identityName, identity)
	}
	if err == nil {
		err = s.addData(ctx, w, plane.APIDir(s.State), planeDir)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errNoData) || errors.Is(err, errDataGone) {
		return fmt.Errorf("state directory %s has no management plane to back up; name Moorage's with --state or MOORAGE_STATE", s.State.Path())
	}
	return err
}

var (
	errNoData   = errors.New("it has no data, as while it is being made or deleted")
	errDataGone = errors.New("its data is gone")
)

// addData adds a control plane's snapshot and version, and those of its other files that exist. With errNoData or
// errDataGone it has added nothing.
func (s Source) addData(ctx context.Context, w *writer, dir, prefix string, others ...string) error {
	files := map[string][]byte{}
	names := append([]string{kubeproc.VersionFile}, others...)
	for _, name := range names {
		if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if files[kubeproc.VersionFile] == nil {
		return errNoData
	}
	snapshot, size, err := s.spoolSnapshot(ctx, dir)
	if err != nil {
		if found, unknown := kubeproc.HasData(dir); !found && unknown == nil {
			return errDataGone
		}
		return err
	}
	defer func() { _ = snapshot.Close() }()
	for _, name := range names {
		if data, found := files[name]; found {
			if err := w.addBytes(path.Join(prefix, name), data); err != nil {
				return err
			}
		}
	}
	name := path.Join(prefix, snapshotName)
	if !memberName.MatchString(name) || size > maxSnapshotBytes {
		return fmt.Errorf("%s could not be restored: it must be named by a UUID, and hold at most %d GiB", dir, maxSnapshotBytes>>30)
	}
	return w.add(name, size, contextReader{ctx, io.NewSectionReader(snapshot, 0, size)})
}

// spoolSnapshot learns the size, which an archive wants first.
func (s Source) spoolSnapshot(ctx context.Context, dir string) (*os.File, int64, error) {
	file, err := safefile.Unnamed(s.State.Spool())
	if err != nil {
		return nil, 0, err
	}
	var size int64
	if err = kubeproc.Snapshot(ctx, dir, file); err == nil {
		size, err = file.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, size, nil
}
