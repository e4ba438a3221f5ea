package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/poll"
	"moorage.dev/moorage/internal/scheme"
	"moorage.dev/moorage/internal/state"
)

const (
	probeTimeout   = 15 * time.Second
	requestTimeout = time.Minute
)

// connection is a client of the management API.
type connection struct {
	client.Client
	// namespace is for objects that name none: -n, or the kubeconfig's, or "default".
	namespace string
	config    *rest.Config
	// appsGroup is where this API serves the kinds that tenants write.
	appsGroup string
}

// kubeconfigPath ignores $KUBECONFIG and ~/.kube/config on purpose: they often point at a tenant's cluster, or at production.
func (a *app) kubeconfigPath(ctx context.Context) (string, error) {
	if a.kubeconfig != "" {
		return a.kubeconfig, nil
	}
	path, err := a.statePath()
	if err != nil {
		return "", err
	}
	// A command that only talks to Moorage makes no state directory.
	if entries, err := os.ReadDir(path); errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
		return "", a.notRunning()
	}
	dir, err := state.Open(path)
	if err != nil {
		return "", err
	}
	// The kubeconfig appears once a Moorage that is starting is ready.
	return dir.Kubeconfig(), poll.Until(ctx, 0, func() (bool, error) {
		_, err := os.Stat(dir.Kubeconfig())
		if missing := errors.Is(err, fs.ErrNotExist); !missing || dir.InUse() {
			return !missing, nil
		}
		return false, a.notRunning()
	})
}

// awaitUp gives a `moorage up` that was started in the same breath the moment that it needs to claim its directory.
func (a *app) awaitUp(ctx context.Context) {
	_ = poll.Until(ctx, 2*time.Second, func() (bool, error) { // The next connect says what is wrong.
		_, err := a.kubeconfigPath(ctx)
		return err == nil, nil
	})
}

func (a *app) notRunning() error {
	path, _ := a.statePath()
	return fmt.Errorf("moorage is not running on the state directory %s; run `moorage up`, or name another with --state or --kubeconfig", path)
}

// connect returns once the management API has answered.
func (a *app) connect(ctx context.Context) (*connection, error) {
	path, err := a.kubeconfigPath(ctx)
	if err != nil {
		return nil, err
	}
	config, namespace, err := loadKubeconfig(path)
	if err != nil {
		return nil, err
	}
	config.QPS, config.Timeout, config.WarningHandlerWithContext = -1, requestTimeout, warningRouter{}
	appsGroup, err := probe(ctx, config)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED) && a.kubeconfig == "":
		return nil, a.notRunning()
	case errors.Is(err, syscall.ECONNREFUSED):
		return nil, fmt.Errorf("nothing listens at %s, which %s names; run `moorage up`, or check --kubeconfig", config.Host, path)
	case apierrors.IsUnauthorized(err):
		return nil, fmt.Errorf("the API server at %s does not accept the credentials in %s", config.Host, path)
	case err != nil:
		return nil, fmt.Errorf("cannot reach the management API with %s: %w", path, err)
	}
	c, err := client.New(config, client.Options{Scheme: scheme.WithAppsGroup(appsGroup)})
	if err != nil {
		return nil, err
	}
	return &connection{Client: c, namespace: cmp.Or(a.namespace, namespace), config: config, appsGroup: appsGroup}, nil
}

// loadKubeconfig avoids client-go's usual loader, which falls back to a pod's own credentials.
func loadKubeconfig(path string) (_ *rest.Config, namespace string, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("kubeconfig %s: %w", path, err)
		}
	}()
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil {
		return nil, "", err
	}
	loader := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("it has no current context with a server")
	} else if err != nil {
		return nil, "", err
	}
	namespace, _, err = loader.Namespace()
	return config, namespace, err
}

// probe returns the group of the apps kinds. Where the alternate one is served, the usual one is Cozystack's.
func probe(ctx context.Context, config *rest.Config) (appsGroup string, err error) {
	c, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return "", err
	}
	err = c.RESTClient().Get().AbsPath("/apis", appsv1.AlternateGroup, appsv1.GroupVersion.Version).Timeout(probeTimeout).Do(ctx).Error()
	if apierrors.IsNotFound(err) {
		return appsv1.GroupVersion.Group, nil
	}
	return appsv1.AlternateGroup, err
}

// served moves an apps kind, of either group, to the one in which this API has it. Any other kind stays as it is.
func (c *connection) served(kind schema.GroupVersionKind) schema.GroupVersionKind {
	moved := schema.GroupVersionKind{Group: c.appsGroup, Version: kind.Version, Kind: kind.Kind}
	if (kind.Group == appsv1.GroupVersion.Group || kind.Group == appsv1.AlternateGroup) && c.Scheme().Recognizes(moved) {
		return moved
	}
	return kind
}
