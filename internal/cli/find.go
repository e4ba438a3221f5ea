package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/cli/status"
	"moorage.dev/moorage/internal/condition"
)

var errNoSite = errors.New("there is no site yet; connect a Proxmox cluster with `moorage setup`")

// siteArgument returns the site that a command's optional argument names, or the only one.
func siteArgument(ctx context.Context, c client.Reader, args []string) (*v1alpha1.ProxmoxSite, error) {
	return findSite(ctx, c, args, "name one of the sites")
}

// chooseSite returns the site that --site names, or the only one.
func chooseSite(ctx context.Context, c client.Reader, flag string) (*v1alpha1.ProxmoxSite, error) {
	var named []string
	if flag != "" {
		named = []string{flag}
	}
	return findSite(ctx, c, named, "choose a site with --site")
}

func findSite(ctx context.Context, c client.Reader, named []string, hint string) (*v1alpha1.ProxmoxSite, error) {
	var sites v1alpha1.ProxmoxSiteList
	if err := c.List(ctx, &sites); err != nil {
		return nil, err
	}
	var names []string
	for i, s := range sites.Items {
		if slices.Contains(named, s.Name) || len(named) == 0 && len(sites.Items) == 1 {
			return &sites.Items[i], nil
		}
		names = append(names, s.Name)
	}
	if names == nil {
		return nil, errNoSite
	}
	return nil, fmt.Errorf("%s: %s", hint, condition.List(names))
}

func findTenant(ctx context.Context, c client.Reader, name string) (*v1alpha1.ProxmoxTenant, error) {
	tenant := &v1alpha1.ProxmoxTenant{}
	err := c.Get(ctx, client.ObjectKey{Name: name}, tenant)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("there is no tenant %s; `moorage status` lists them, and `moorage tenant add` makes one", name)
	}
	return tenant, err
}

// findCluster prefers a Kubernetes to a plain Cluster of the same name and namespace.
func findCluster(ctx context.Context, c *connection, namespace, name string) (*status.Node, error) {
	snapshot, err := loadSnapshot(ctx, c, namespace)
	if err != nil {
		return nil, err
	}
	clusters, err := clustersNamed(status.Build(snapshot), name, snapshot.Namespace)
	if err != nil {
		return nil, err
	}
	chosen := clusters[0]
	var namespaces []string
	for _, cluster := range clusters {
		namespaces = append(namespaces, cluster.Namespace)
		if cluster.Kind == kubernetesKind.Kind {
			chosen = cluster
		}
	}
	if namespaces = slices.Compact(namespaces); len(namespaces) > 1 {
		return nil, fmt.Errorf("several namespaces have a cluster %s; choose with -n: %s", name, strings.Join(namespaces, ", "))
	}
	return chosen, nil
}

// loadSnapshot falls back to the kubeconfig's namespace for a tenant, who may not list across namespaces.
func loadSnapshot(ctx context.Context, c *connection, namespace string) (*status.Snapshot, error) {
	snapshot, err := status.Load(ctx, c, namespace)
	if namespace == "" && errors.Is(err, status.ErrNothingToList) {
		return status.Load(ctx, c, c.namespace)
	}
	return snapshot, err
}

// clustersNamed returns at least one cluster, or an error that lists those that exist.
func clustersNamed(report status.Report, name, namespace string) ([]*status.Node, error) {
	var named []*status.Node
	var others []string
	for _, cluster := range report.Clusters {
		if cluster.Name == name {
			named = append(named, cluster)
		}
		others = append(others, cluster.Name+" (-n "+cluster.Namespace+")")
	}
	if len(named) > 0 {
		return named, nil
	}
	if namespace != "" {
		name += " in namespace " + namespace
	}
	if len(others) == 0 {
		return nil, fmt.Errorf("there is no cluster %s, nor any other; make one with `moorage apply`", name)
	}
	return nil, fmt.Errorf("there is no cluster %s; these exist: %s", name, strings.Join(others, ", "))
}
