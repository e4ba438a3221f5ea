package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/apps"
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

func newTalosconfigCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "talosconfig NAME",
		Short: "Print a talosctl configuration for a cluster's workers",
		Long: "Print a talosctl configuration for a cluster's workers, with the role os:admin for a year. A worker answers only\n" +
			"for itself, so there is a context for each machine.",
		Example:           "  moorage talosconfig shop > shop.talosconfig\n  talosctl --talosconfig shop.talosconfig --context MACHINE logs kubelet",
		Args:              oneArgument("name one cluster"),
		ValidArgsFunction: a.completeCluster,
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			found, err := findCluster(cmd.Context(), c, a.namespace, args[0])
			if err != nil {
				return err
			}
			cluster := client.ObjectKey{Namespace: found.Namespace, Name: found.Name}
			if found.Kind == kubernetesKind.Kind {
				cluster.Name = apps.ClusterName(found.Name)
			}
			config, err := newTalosconfig(cmd.Context(), c, cluster)
			if err != nil {
				return fmt.Errorf("%s: %w", found.Ref, err)
			}
			text, err := yaml.Marshal(config)
			if err == nil {
				_, err = a.out.Write(text)
			}
			return err
		},
	}
}

func newTalosconfig(ctx context.Context, c client.Reader, cluster client.ObjectKey) (*talosconfig, error) {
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
	config := &talosconfig{Context: cluster.Name, Contexts: map[string]talosContext{cluster.Name: general}}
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
	return config, nil
}
