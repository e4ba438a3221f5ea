package terraform

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/validate"
)

const (
	fieldManager   = "moorage-terraform"
	requestTimeout = time.Minute
	// kubeconfigKey is where Cozystack, and so Moorage, keeps it in a cluster's Secret.
	kubeconfigKey = "admin.conf"
)

// ref names an object. Its text is the resource's id.
type ref struct{ namespace, name string }

func (r ref) String() string { return strings.TrimPrefix(r.namespace+"/"+r.name, "/") }

func refOf(given attributes) ref {
	r := ref{name: as[string](given[nameAttribute])}
	if namespace, ok := given[namespaceAttribute]; ok {
		r.namespace = as[string](namespace)
	}
	return r
}

func (k *kind) object(version schema.GroupVersion, r ref, spec any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetGroupVersionKind(version.WithKind(k.name))
	object.SetNamespace(r.namespace)
	object.SetName(r.name)
	return object
}

// api is the management API. It connects at first use, so a plan that only creates needs no server.
type api struct {
	config func() (*rest.Config, error)

	mu        sync.Mutex
	client    dynamic.Interface
	appsGroup string
}

// connect makes sure that Moorage is there, since any other server would say that every object is gone.
func (a *api) connect(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.client != nil {
		return nil
	}
	config, err := a.config()
	if err != nil {
		return err
	}
	config.QPS, config.Timeout, config.UserAgent, config.WarningHandler = -1, requestTimeout, fieldManager, rest.NoWarnings{}
	finder, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	var served metav1.APIGroupList
	if err := finder.RESTClient().Get().AbsPath("/apis").Do(ctx).Into(&served); err != nil {
		return fmt.Errorf("cannot reach the management API at %s: %w; check that Moorage is running, and the provider's settings", config.Host, err)
	}
	serves := func(group string) bool {
		return slices.ContainsFunc(served.Groups, func(g metav1.APIGroup) bool { return g.Name == group })
	}
	if !serves(v1alpha1.GroupVersion.Group) {
		return fmt.Errorf("the server at %s does not serve %s, so it is not Moorage's management API; set config_path or state_dir", config.Host, v1alpha1.GroupVersion.Group)
	}
	// Where both are served, the first is Cozystack's own.
	if a.appsGroup = appsv1.GroupVersion.Group; serves(appsv1.AlternateGroup) {
		a.appsGroup = appsv1.AlternateGroup
	}
	client, err := dynamic.NewForConfig(config)
	if err == nil {
		a.client = client
	}
	return err
}

// handle reaches one object.
type handle struct {
	kind    *kind
	ref     ref
	version schema.GroupVersion
	objects dynamic.ResourceInterface
	secrets dynamic.ResourceInterface
}

func (a *api) open(ctx context.Context, k *kind, r ref) (*handle, error) {
	if a == nil {
		return nil, errors.New("the provider's settings are not known yet; apply what they depend on first")
	}
	if err := a.connect(ctx); err != nil {
		return nil, err
	}
	resource := k.resource
	if resource.Group == appsv1.GroupVersion.Group {
		resource.Group = a.appsGroup
	}
	return &handle{
		kind: k, ref: r, version: resource.GroupVersion(),
		objects: a.client.Resource(resource).Namespace(r.namespace),
		secrets: a.client.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(r.namespace),
	}, nil
}

// get returns nil only if the server says that this very object does not exist. A kind that it does not serve is an error.
func (h *handle) get(ctx context.Context) (*unstructured.Unstructured, error) {
	object, err := h.objects.Get(ctx, h.ref.name, metav1.GetOptions{})
	switch {
	case err == nil:
		return object, nil
	case !apierrors.IsNotFound(err):
		return nil, err
	case apierrors.IsUnexpectedServerError(err) || validate.Details(err).Name != h.ref.name:
		return nil, fmt.Errorf("the server does not serve %s in %s; it may be starting, or be older than this provider", h.kind.name, h.version)
	}
	return nil, nil
}

// existing is get for an object that must be there.
func (h *handle) existing(ctx context.Context) (*unstructured.Unstructured, error) {
	object, err := h.get(ctx)
	if err == nil && object == nil {
		err = errors.New("it does not exist")
	}
	return object, err
}

// kubeconfig returns nil while the cluster has none.
func (h *handle) kubeconfig(ctx context.Context) (*string, error) {
	object, err := h.secrets.Get(ctx, "kubernetes-"+h.ref.name+pki.AdminKubeconfigSuffix, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var secret corev1.Secret
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &secret); err != nil || secret.Data[kubeconfigKey] == nil {
		return nil, err
	}
	return new(string(secret.Data[kubeconfigKey])), nil
}

// find reads an object that must be there.
func (a *api) find(ctx context.Context, k *kind, r ref) (*handle, *unstructured.Unstructured, error) {
	h, err := a.open(ctx, k, r)
	if err != nil {
		return nil, nil, err
	}
	object, err := h.existing(ctx)
	return h, object, err
}
