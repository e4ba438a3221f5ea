// Package arrivals tests moving in from capmox, CAPPX and proxmox-csi, with Cluster API's controllers and Moorage's.
// The old providers do not run: the tests lay out what they leave behind.
package arrivals

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/internal/cli"
	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/manager"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
)

func TestMain(m *testing.M) { planetest.MainWith(m, planetest.Options{ClusterAPI: true}) }

func TestArrivals(t *testing.T) {
	env := planetest.Shared(t)
	installOldKinds(t, env.Client)
	ctx, stop := context.WithCancel(context.Background())
	mgr, err := manager.New(ctx, env.Config, manager.Options{Log: planetest.Logger(t), SpoolDir: t.TempDir()})
	require.NoError(t, err)
	var running errgroup.Group
	running.Go(func() error { return mgr.Start(ctx) })
	t.Cleanup(func() { stop(); assert.NoError(t, running.Wait()) })

	// Not parallel tests, which may not set the environment.
	var group errgroup.Group
	for name, test := range map[string]func(*testing.T){"samples": testSamples, "adoption": testAdoption} {
		group.Go(func() error { t.Run(name, test); return nil })
	}
	_ = group.Wait() // Failures are the subtests'.
}

// moorage runs a command line, and returns its stdout and stderr.
func moorage(t *testing.T, wantCode int, stdin, line string) (out, errOut string) {
	t.Helper()
	var stdout, stderr strings.Builder
	args := append(strings.Fields(line), "--kubeconfig", planetest.Shared(t).State.Kubeconfig())
	require.Equal(t, wantCode, cli.Run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr), "moorage %s:\n%s%s", line, &stdout, &stderr)
	return stdout.String(), stderr.String()
}

func parse(t *testing.T, format string, args ...any) (objects []*unstructured.Unstructured) {
	t.Helper()
	documents, err := document.Parse("test.yaml", strings.NewReader(fmt.Sprintf(format, args...)))
	require.NoError(t, err)
	for _, d := range documents {
		objects = append(objects, d.Object)
	}
	return objects
}

// create waits for the kinds and namespaces that it needs.
func create(t *testing.T, c client.Client, namespace, format string, args ...any) []*unstructured.Unstructured {
	t.Helper()
	objects := parse(t, format, args...)
	for _, object := range objects {
		if object.GetNamespace() == "" {
			object.SetNamespace(namespace)
		}
		testkit.Eventually(t, func() error {
			err := c.Create(t.Context(), object)
			require.False(t, apierrors.IsInvalid(err) || apierrors.IsAlreadyExists(err), "%v", err)
			return err
		})
	}
	return objects
}

func patch(t *testing.T, c client.Client, object client.Object, format string, args ...any) {
	t.Helper()
	require.NoError(t, c.Patch(t.Context(), object, mergePatch(t, format, args...)))
}

// await reads an object until it is as wanted.
func await[T client.Object](t *testing.T, c client.Client, object T, wanted func(T) bool) {
	t.Helper()
	testkit.Eventually(t, func() error {
		if err := c.Get(t.Context(), client.ObjectKeyFromObject(object), object); err != nil || wanted(object) {
			return err
		}
		return fmt.Errorf("not as wanted: %+v", object)
	})
}

func mergePatch(t *testing.T, format string, args ...any) client.Patch {
	data, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	require.NoError(t, err)
	return client.RawPatch(types.MergePatchType, data)
}
