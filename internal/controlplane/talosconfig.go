package controlplane

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/pki"
)

// talosconfig is talosctl's file.
type talosconfig struct {
	Context  string                  `json:"context"`
	Contexts map[string]talosContext `json:"contexts"`
}

type talosContext struct {
	Endpoints []string `json:"endpoints,omitempty"`
	Nodes     []string `json:"nodes,omitempty"`
	CA        []byte   `json:"ca"`
	Cert      []byte   `json:"crt"`
	Key       []byte   `json:"key"`
}

// Talosconfig returns talosctl's file for a cluster's workers, with a new administrator's certificate.
func Talosconfig(ctx context.Context, c client.Reader, cluster client.ObjectKey) ([]byte, error) {
	var secret corev1.Secret
	name := cluster.Name + v1alpha1.TalosSecretSuffix
	if err := c.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, &secret); apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("there is no Secret %s, which a LocalControlPlane makes when it first starts; see `moorage status`", name)
	} else if err != nil {
		return nil, err
	}
	ca, err := pki.ParseCA(pki.KeyPair{Cert: secret.Data[v1alpha1.TalosCACertKey], Key: secret.Data[v1alpha1.TalosCAKeyKey]})
	if err != nil {
		return nil, fmt.Errorf("the Secret %s: %w", name, err)
	}
	admin, err := ca.Issue(pki.Leaf{CommonName: "moorage", Groups: []string{"os:admin"}}, time.Now())
	if err != nil {
		return nil, err
	}
	var machines v1alpha1.ProxmoxMachineList
	if err := c.List(ctx, &machines, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}); err != nil {
		return nil, err
	}
	// The cluster's own context serves any machine, a later one too, with -e and -n.
	general := talosContext{CA: ca.Cert, Cert: admin.Cert, Key: admin.Key}
	config := talosconfig{Context: cluster.Name, Contexts: map[string]talosContext{cluster.Name: general}}
	for _, machine := range machines.Items {
		addresses := machine.Status.Addresses
		if i := slices.IndexFunc(addresses, func(a clusterv1.MachineAddress) bool {
			return a.Type == clusterv1.MachineInternalIP || a.Type == clusterv1.MachineExternalIP
		}); i >= 0 {
			own := general
			own.Endpoints, own.Nodes = []string{addresses[i].Address}, []string{addresses[i].Address}
			config.Contexts[machine.Name] = own
		}
	}
	return yaml.Marshal(config)
}
