package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/state"
)

func (a *app) statePath() (string, error) {
	if a.stateFlag != "" {
		return a.stateFlag, nil
	}
	return state.Default()
}

// stateDir opens the state directory, and makes it if it is missing.
func (a *app) stateDir() (*state.Dir, error) {
	path, err := a.statePath()
	if err != nil {
		return nil, err
	}
	return state.Open(path)
}

// existingStateDir is for commands that would do nothing in a new directory, and so hide a mistyped path.
func (a *app) existingStateDir() (*state.Dir, error) {
	path, err := a.statePath()
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no state directory %s; name Moorage's with --state or MOORAGE_STATE", path)
	}
	return state.Open(path)
}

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
	found = slices.DeleteFunc(found, func(d controlplane.Directory) bool { return !a.means(name, d.Owner) })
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

// means reports whether -n and a name, of a Kubernetes or of a LocalControlPlane, fit a control plane.
func (a *app) means(name string, plane client.ObjectKey) bool {
	return (plane.Name == name || plane.Name == apps.ClusterName(name)) && (a.namespace == "" || plane.Namespace == a.namespace)
}
