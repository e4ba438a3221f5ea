package volumes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
	"moorage.dev/moorage/test/rig"
)

// api is an administrator's kubectl, without the cost of starting one.
type api struct {
	*testing.T
	client    client.Client
	config    *rest.Config
	namespace string
}

func (c api) in(namespace string) api { c.namespace = namespace; return c }

func (c api) object(kind, name string) *unstructured.Unstructured {
	version := "v1"
	switch {
	case strings.HasPrefix(kind, "VolumeSnapshot"):
		version = "snapshot.storage.k8s.io/v1"
	case strings.HasPrefix(kind, "Proxmox"):
		version = "moorage.dev/v1alpha1"
	case strings.HasPrefix(kind, "Kubernetes"):
		version = "apps.cozystack.io/v1alpha1"
	case strings.HasPrefix(kind, "CSI"), kind == "StorageClass", kind == "VolumeAttachment":
		version = "storage.k8s.io/v1"
	case kind == "DaemonSet":
		version = "apps/v1"
	}
	obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": version, "kind": kind}}
	obj.SetName(name)
	if namespaced, _ := c.client.IsObjectNamespaced(obj); namespaced {
		obj.SetNamespace(c.namespace)
	}
	return obj
}

// create takes the object's other fields as YAML.
func (c api) create(kind, name, fields string, args ...any) {
	c.Helper()
	obj, content := c.object(kind, name), map[string]any{}
	require.NoError(c, yaml.Unmarshal(fmt.Appendf(nil, fields, args...), &content))
	full := &unstructured.Unstructured{Object: content}
	full.SetGroupVersionKind(obj.GroupVersionKind())
	full.SetNamespace(obj.GetNamespace())
	full.SetName(name)
	require.NoError(c, c.client.Create(c.Context(), full))
}

func (c api) patch(kind, name, fields string) {
	c.Helper()
	require.NoError(c, c.client.Patch(c.Context(), c.object(kind, name), lab.MergePatch(c, fields)))
}

func (c api) patchStatus(kind, name, fields string) {
	c.Helper()
	require.NoError(c, c.client.Status().Patch(c.Context(), c.object(kind, name), lab.MergePatch(c, fields)))
}

// remove deletes all of a kind if it is given no name.
func (c api) remove(kind string, names ...string) {
	c.Helper()
	if len(names) == 0 {
		names = strings.Fields(c.get(kind, "", "{.items[*].metadata.name}"))
	}
	for _, name := range names {
		require.NoError(c, client.IgnoreNotFound(c.client.Delete(c.Context(), c.object(kind, name))))
	}
}

// read evaluates a JSONPath on an object or, with no name, on the list of its kind.
func (c api) read(kind, name, path string) (string, error) {
	obj := c.object(kind, name)
	var content map[string]any
	var err error
	if name == "" {
		list := &unstructured.UnstructuredList{Object: obj.Object}
		err = c.client.List(c.Context(), list, client.InNamespace(obj.GetNamespace()))
		content = list.UnstructuredContent()
	} else {
		err = c.client.Get(c.Context(), client.ObjectKeyFromObject(obj), obj)
		content = obj.Object
	}
	if err != nil {
		return "", err
	}
	template := jsonpath.New(kind).AllowMissingKeys(true)
	require.NoError(c, template.Parse(path))
	var text strings.Builder
	err = template.Execute(&text, content)
	return text.String(), err
}

func (c api) get(kind, name, path string) string {
	c.Helper()
	text, err := c.read(kind, name, path)
	require.NoError(c, err)
	return text
}

func (c api) until(kind, name, path, want string, matches func(got, want string) bool) {
	c.Helper()
	testkit.Eventually(c, func() error {
		got, err := c.read(kind, name, path)
		if err == nil && !matches(got, want) {
			return fmt.Errorf("%s of %s %s is %q, not %q; events: %s", path, kind, name, got, want, c.events(name))
		}
		return err
	})
}

func (c api) await(kind, name, path, want string) {
	c.Helper()
	c.until(kind, name, path, want, func(got, want string) bool { return got == want })
}

func (c api) awaitPart(kind, name, path, part string) {
	c.Helper()
	c.until(kind, name, path, part, strings.Contains)
}

func (c api) awaitGone(kind, name string) {
	c.Helper()
	c.await(kind, "", fmt.Sprintf(`{.items[?(@.metadata.name==%q)].metadata.name}`, name), "")
}

func (c api) events(name string) (text string) {
	var events corev1.EventList
	require.NoError(c, c.client.List(c.Context(), &events, client.MatchingFields{"involvedObject.name": name}))
	for _, event := range events.Items {
		text += event.Message + "\n"
	}
	return text
}

// says waits for an event about an object.
func (c api) says(name, text string) {
	c.Helper()
	testkit.Eventually(c, func() error {
		if events := c.events(name); !strings.Contains(events, text) {
			return fmt.Errorf("no event about %s says %q:\n%s", name, text, events)
		}
		return nil
	})
}

func connect(t *testing.T, kubeconfig, namespace string) api {
	config, c := rig.Connect(t, kubeconfig)
	return api{T: t, client: c, config: config, namespace: namespace}
}
