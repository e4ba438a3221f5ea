package plane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/contract"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type crdReaderKey struct{}

// withCRDReader tells contractAPIVersion which of the process's planes is asking.
func withCRDReader(ctx context.Context, reader client.Reader) context.Context {
	return context.WithValue(ctx, crdReaderKey{}, reader)
}

// contractAPIVersion returns the newest version of a kind that keeps Cluster API's contract, as the labels of its CRD
// say. References need one in v1beta1 and have none in v1beta2.
func contractAPIVersion(ctx context.Context, kind schema.GroupKind) (string, error) {
	reader, ok := ctx.Value(crdReaderKey{}).(client.Reader)
	if !ok {
		return "", errors.New("conversion outside a webhook call")
	}
	crd := &metav1.PartialObjectMetadata{}
	crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	if err := reader.Get(ctx, client.ObjectKey{Name: contract.CalculateCRDName(kind.Group, kind.Kind)}, crd); err != nil {
		return "", err
	}
	for _, contractVersion := range []string{clusterv1.GroupVersion.Version, "v1beta1"} {
		if versions := crd.Labels[clusterv1.GroupVersion.Group+"/"+contractVersion]; versions != "" {
			return kind.Group + "/" + slices.MaxFunc(strings.Split(versions, "_"), version.CompareKubeAwareVersionStrings), nil
		}
	}
	return "", fmt.Errorf("CRD %s has no %s label, so it is not a Cluster API provider's", crd.Name, clusterv1.GroupVersion)
}
