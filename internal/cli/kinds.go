package cli

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/cli/status"
	"moorage.dev/moorage/internal/manifests"
)

var (
	namespaceKind  = corev1.SchemeGroupVersion.WithKind("Namespace")
	kubernetesKind = appsv1.GroupVersion.WithKind("Kubernetes")
	siteKind       = v1alpha1.GroupVersion.WithKind("ProxmoxSite")
	tenantKind     = v1alpha1.GroupVersion.WithKind("ProxmoxTenant")
)

// everydayKinds are the words that status uses.
var everydayKinds = map[string]schema.GroupVersionKind{
	"cluster":  kubernetesKind,
	"pool":     kubernetesKind.GroupVersion().WithKind("KubernetesNodes"),
	"nodes":    kubernetesKind.GroupVersion().WithKind("KubernetesNodes"),
	"instance": v1alpha1.GroupVersion.WithKind(status.InstanceKind),
	"tenant":   tenantKind,
	"image":    v1alpha1.GroupVersion.WithKind("ProxmoxImage"),
	"site":     siteKind,
}

func kindNamed(word string) (schema.GroupVersionKind, error) {
	lower := strings.ToLower(word)
	for _, name := range []string{lower, strings.TrimSuffix(lower, "s")} {
		if kind, ok := everydayKinds[name]; ok {
			return kind, nil
		}
	}
	for _, crd := range manifests.CRDs() {
		names := crd.Spec.Names
		if slices.Contains(append(names.ShortNames, names.Singular, names.Plural), strings.TrimSuffix(lower, "."+crd.Spec.Group)) {
			return schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: names.Kind}, nil
		}
	}
	return schema.GroupVersionKind{}, fmt.Errorf("unknown kind %q; use cluster, pool, instance, tenant, image or site, or -f FILE for any other kind", word)
}
