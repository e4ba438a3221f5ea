package manager

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
)

// cozystackAPI is served wherever Cozystack is installed.
const cozystackAPI = "cozystack.io/v1alpha1"

// checkCluster names what is missing, which would otherwise show as a cache that never fills.
func checkCluster(config *rest.Config) error {
	c, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	groups, err := c.ServerGroups()
	if err != nil {
		return fmt.Errorf("cannot reach the API server: %w", err)
	}
	return checkServed(metav1.ExtractGroupVersions(groups), appsv1.GroupVersion.Group)
}

func checkServed(served []string, appsGroup string) error {
	switch apps := appsGroup + "/" + appsv1.GroupVersion.Version; {
	case !slices.Contains(served, clusterv1.GroupVersion.String()):
		return fmt.Errorf("this cluster does not serve %s; install Cluster API 1.11 or later", clusterv1.GroupVersion)
	case slices.Contains(served, cozystackAPI) && appsGroup != appsv1.AlternateGroup:
		return fmt.Errorf("the objects in %s are Cozystack's here; set --apps-group, or the chart's appsGroup, to %s", appsGroup, appsv1.AlternateGroup)
	case !slices.Contains(served, v1alpha1.GroupVersion.String()) || !slices.Contains(served, apps):
		return fmt.Errorf("this cluster does not serve both %s and %s; install Moorage's chart, or correct --apps-group", v1alpha1.GroupVersion, apps)
	}
	return nil
}
