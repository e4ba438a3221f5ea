package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/cli/status"
)

type kubeconfigOptions struct {
	namespace string // empty means the only one that has such a cluster
	cluster   string
	wait      bool
	timeout   time.Duration // 0 means forever
}

func newKubeconfigCommand(a *app) *cobra.Command {
	var options kubeconfigOptions
	cmd := &cobra.Command{
		Use:               "kubeconfig NAME",
		Short:             "Print a cluster's admin kubeconfig",
		Example:           "  moorage kubeconfig shop > shop.kubeconfig\n  kubectl --kubeconfig shop.kubeconfig get nodes",
		Args:              oneArgument("name one cluster"),
		ValidArgsFunction: a.completeCluster,
		RunE: func(cmd *cobra.Command, args []string) error {
			options.namespace, options.cluster = a.namespace, args[0]
			kubeconfig, err := a.clusterKubeconfig(cmd.Context(), options)
			if err != nil {
				return err
			}
			_, err = a.out.Write(kubeconfig)
			return err
		},
	}
	cmd.Flags().BoolVar(&options.wait, "wait", false, "wait until the cluster has a kubeconfig")
	addTimeoutFlag(cmd, &options.timeout)
	return cmd
}

func (a *app) clusterKubeconfig(ctx context.Context, options kubeconfigOptions) ([]byte, error) {
	c, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	cluster, err := findCluster(ctx, c, options.namespace, options.cluster)
	if err != nil {
		return nil, err
	}
	read := func() ([]byte, error) {
		kubeconfig, err := readKubeconfig(ctx, c, cluster.Ref)
		// A tenant may read the Secret only once its cluster is being made.
		if apierrors.IsForbidden(err) && cluster.State != status.Ready {
			return nil, nil
		}
		return kubeconfig, err
	}
	kubeconfig, err := read()
	if err != nil || kubeconfig != nil {
		return kubeconfig, err
	}
	if !options.wait {
		why := ""
		if obstacle := (status.Report{}).Only(cluster).Obstacle(); obstacle != nil {
			why = fmt.Sprintf(" (%s: %s)", obstacle.Ref, obstacle.Summary())
		}
		return nil, fmt.Errorf("%s has no kubeconfig yet%s; --wait waits for it", cluster.Ref, why)
	}
	err = a.follow(ctx, c, options.timeout, func() ([]*status.Node, bool, error) {
		kubeconfig, err = read()
		return []*status.Node{cluster}, kubeconfig != nil, err
	})
	return kubeconfig, err
}

// readKubeconfig returns nil while there is none.
func readKubeconfig(ctx context.Context, c *connection, cluster status.Ref) ([]byte, error) {
	name, key := cluster.Name+"-kubeconfig", "value"
	if cluster.Kind == kubernetesKind.Kind {
		name, key = apps.KubeconfigSecretName(cluster.Name), apps.KubeconfigKey
	}
	var secret corev1.Secret
	if err := c.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, &secret); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if len(secret.Data[key]) == 0 {
		return nil, fmt.Errorf("the Secret %s/%s has no key %s", cluster.Namespace, name, key)
	}
	return secret.Data[key], nil
}
