package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/maintenance"
)

const completionTimeout = 3 * time.Second

// completeNames offers the objects of a kind, and nothing if they cannot be listed.
func (a *app) completeNames(ctx context.Context, kind schema.GroupVersionKind) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	var names []string
	if c, err := a.connect(ctx); err == nil {
		for _, object := range listNames(ctx, c, c.served(kind), a.namespace) {
			names = append(names, object.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeCluster(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeNames(cmd.Context(), kubernetesKind)
}

func (a *app) completeClusterFlag(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return a.completeCluster(cmd, nil, prefix)
}

func (a *app) completeNamespace(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	return a.completeNames(cmd.Context(), tenantKind)
}

func (a *app) completeSite(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeNames(cmd.Context(), siteKind)
}

func (a *app) completeHost(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	if c, err := a.connect(ctx); err == nil && len(args) == 0 {
		hosts, _ := maintenance.Hosts(ctx, c) // Hints may be missing.
		for _, h := range hosts {
			names = append(names, h.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// listNames serves hints, so it treats an error as an empty list.
func listNames(ctx context.Context, c client.Reader, kind schema.GroupVersionKind, namespace string) []metav1.PartialObjectMetadata {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	_ = c.List(ctx, &list, client.InNamespace(namespace))
	return list.Items
}
