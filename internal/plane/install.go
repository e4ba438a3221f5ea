package plane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/manifests"
	"moorage.dev/moorage/internal/scheme"
)

const (
	fieldOwner   = "moorage"
	pollInterval = 50 * time.Millisecond
)

// contents is what a plane's API holds before anyone uses it.
type contents struct {
	// objects are applied in order.
	objects []client.Object
	crds    []*apiextensionsv1.CustomResourceDefinition
}

// loadContents takes nil for a plane without webhooks.
func loadContents(providers []provider, webhooks *webhookServer) contents {
	c := contents{crds: manifests.CRDs()}
	c.objects = append(c.objects, &corev1.Namespace{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.SystemNamespace},
	})
	for _, provider := range providers {
		crds := provider.name.CRDs()
		c.crds = append(c.crds, crds...)
		if webhooks != nil {
			c.objects = append(c.objects, webhooks.route(provider.name, crds)...)
			continue
		}
		// Without conversion, the other versions would silently lose fields.
		for _, crd := range crds {
			crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return !v.Storage })
		}
	}
	for _, object := range slices.Concat(manifests.RBAC(), manifests.TenantAccess(), manifests.Policies()) {
		c.objects = append(c.objects, object)
	}
	c.objects = append(c.objects, sentinelPolicy()...)
	return c
}

// install creates or upgrades the contents, and returns once they are in force.
func install(ctx context.Context, config *rest.Config, contents contents) error {
	config = rest.CopyConfig(config)
	config.WarningHandlerWithContext = rest.NoWarnings{}
	c, err := client.New(config, client.Options{Scheme: scheme.New()})
	if err != nil {
		return err
	}
	// These go first: the API server takes up to a second to load policies, and can do so while the CRDs arrive.
	for _, object := range contents.objects {
		if err := apply(ctx, c, object); err != nil {
			return err
		}
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for _, crd := range contents.crds {
		group.Go(func() error { return apply(groupCtx, c, crd) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	kinds, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	if err := poll(ctx, func() error { return checkServed(kinds, contents.crds) }); err != nil {
		return err
	}
	return poll(ctx, func() error { return checkPoliciesLoaded(ctx, c) })
}

func apply(ctx context.Context, c client.Client, object client.Object) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	delete(fields, "status")
	desired := &unstructured.Unstructured{Object: fields}
	if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(desired), client.FieldOwner(fieldOwner), client.ForceOwnership); err != nil {
		return fmt.Errorf("installing %s %s: %w", desired.GetKind(), desired.GetName(), err)
	}
	return nil
}

// checkServed asks discovery, as clients will: it lags behind a CRD's Established condition.
func checkServed(kinds discovery.DiscoveryInterface, crds []*apiextensionsv1.CustomResourceDefinition) error {
	_, lists, err := kinds.ServerGroupsAndResources()
	if err != nil {
		return err
	}
	served, err := discovery.GroupVersionResources(lists)
	if err != nil {
		return err
	}
	var missing []string
	for _, crd := range crds {
		version, err := apihelpers.GetCRDStorageVersion(crd)
		if err != nil {
			return err
		}
		if _, ok := served[schema.GroupVersionResource{Group: crd.Spec.Group, Version: version, Resource: crd.Spec.Names.Plural}]; !ok {
			missing = append(missing, crd.Name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("the API server does not serve %s", strings.Join(missing, ", "))
	}
	return nil
}

// poll repeats check until it passes, and otherwise returns its last error.
func poll(ctx context.Context, check func() error) error {
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}
