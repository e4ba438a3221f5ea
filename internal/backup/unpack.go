package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"filippo.io/age"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"

	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/plane"
	"moorage.dev/moorage/internal/safefile"
	"moorage.dev/moorage/internal/state"
)

var ownerText = regexp.MustCompile(`^([a-z0-9-]{1,63})/([a-z0-9.-]{1,253})\n?$`)

// Archive is one that has been read to its end and found sound.
type Archive struct {
	Header
	// ControlPlanes are the tenants'.
	ControlPlanes []ControlPlane

	planeVersion string
	content      *io.SectionReader
	identities   []age.Identity
}

// ControlPlane is a tenant's, as an archive has it.
type ControlPlane struct {
	// Name and ID are its LocalControlPlane's.
	Name types.NamespacedName
	ID   string
	// Version is the Kubernetes that wrote its data.
	Version string
}

// Verify reads all of an archive, and writes nothing. content must stay readable while the result is used.
func Verify(ctx context.Context, content *io.SectionReader, identities []age.Identity) (*Archive, error) {
	a := &Archive{content: content, identities: identities}
	// A snapshot's content is left out.
	files := map[string]string{}
	var err error
	a.Header, err = a.walk(ctx, func(name string, content io.Reader) (err error) {
		var data []byte
		if !isSnapshot(name) {
			data, err = io.ReadAll(content)
		}
		files[name] = string(data)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := a.describe(files); err != nil {
		return nil, fmt.Errorf("%w, so Moorage did not write it; use another backup", err)
	}
	return a, nil
}

func isSnapshot(name string) bool { return path.Base(name) == snapshotName }

func (a *Archive) walk(ctx context.Context, visit func(string, io.Reader) error) (Header, error) {
	return walk(ctx, io.NewSectionReader(a.content, 0, a.content.Size()), a.identities, visit)
}

// describe checks that the members make up whole control planes, and lists those.
func (a *Archive) describe(files map[string]string) error {
	directories := map[string]bool{}
	for name := range files {
		if name != identityName {
			directories[path.Dir(name)] = true
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(directories)) {
		wrote := strings.TrimSpace(files[dir+"/"+kubeproc.VersionFile])
		_, hasSnapshot := files[dir+"/"+snapshotName]
		if _, err := version.ParseSemantic(wrote); err != nil || !hasSnapshot {
			return fmt.Errorf("its %s lacks a snapshot or a version", dir)
		}
		if dir == planeDir {
			a.planeVersion = wrote
			continue
		}
		owner := ownerText.FindStringSubmatch(files[dir+"/"+controlplane.OwnerFile])
		if owner == nil {
			return fmt.Errorf("its %s names no owner", dir)
		}
		a.ControlPlanes = append(a.ControlPlanes, ControlPlane{Name: types.NamespacedName{Namespace: owner[1], Name: owner[2]}, ID: path.Base(dir), Version: wrote})
	}
	switch {
	case a.Cluster == "" && (a.planeVersion == "" || !json.Valid([]byte(files[identityName]))):
		return errors.New("it lacks the management plane's data or keys")
	case a.Cluster != "" && (len(directories) != 1 || len(a.ControlPlanes) != 1 || a.ControlPlanes[0].Name.String() != a.Cluster):
		return errors.New("it does not hold the one control plane that it names")
	}
	return nil
}

// CheckWhole refuses an archive from which this release could not run a management plane.
func (a *Archive) CheckWhole() error {
	if a.Cluster != "" {
		return fmt.Errorf("it holds the control plane %s alone", a.Cluster)
	}
	if err := kubeproc.CheckSkew(a.planeVersion, kubebin.DefaultVersion); err != nil {
		return fmt.Errorf("Kubernetes %s wrote its management plane, and this Moorage runs %s; restore it with release %.64q, which wrote it", //nolint:staticcheck // a name
			a.planeVersion, kubebin.DefaultVersion, a.Release)
	}
	return nil
}

// Restore fills an empty state directory, and leaves it read-only.
func (a *Archive) Restore(ctx context.Context, dir *state.Dir) error {
	if err := a.CheckWhole(); err != nil {
		return err
	}
	return dir.Restore(func() error {
		if err := a.unpack(ctx, func(name string) string { return filepath.Join(dir.Path(), name) }); err != nil {
			return err
		}
		return plane.MovePorts(dir)
	})
}

// Stage leaves one control plane's data where a running Moorage takes it from.
func (a *Archive) Stage(ctx context.Context, dir *state.Dir, cp ControlPlane) error {
	home := filepath.Join(dir.Clusters(), cp.ID)
	return kubeproc.Stage(home, func(staged string) error {
		// The whole directory may have been lost.
		if err := (controlplane.Directory{Path: home, Owner: cp.Name}).Claim(); err != nil {
			return err
		}
		return a.unpack(ctx, func(name string) string {
			if path.Dir(name) != clustersDir+"/"+cp.ID {
				return ""
			}
			return filepath.Join(staged, path.Base(name))
		})
	})
}

// unpack writes each member for which target names a file. It checks the archive again, which may have changed.
func (a *Archive) unpack(ctx context.Context, target func(name string) string) error {
	_, err := a.walk(ctx, func(name string, content io.Reader) error {
		file := target(name)
		if file == "" {
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		err := safefile.WriteStream(file, func(w io.Writer) error {
			_, err := io.Copy(w, content)
			return err
		})
		if err != nil || !isSnapshot(name) {
			return err
		}
		if err := kubeproc.RestoreSnapshot(file, filepath.Dir(file)); err != nil {
			return fmt.Errorf("restoring %s: %w", name, err)
		}
		return os.Remove(file)
	})
	return err
}
