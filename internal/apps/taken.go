package apps

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/tenant"
)

// checkSecretNames keeps a new cluster off Secrets that are something else's. Its tenant may read the admin kubeconfig
// by name as soon as there is a Cluster, and Kamaji takes over whatever authority it finds.
func (s *clusterState) checkSecretNames(ctx context.Context, live client.Reader) error {
	if s.made != nil {
		return nil
	}
	name := ClusterName(s.cluster.Name)
	secrets := []string{KubeconfigSecretName(s.cluster.Name)}
	if !s.on.local() {
		// Kamaji does not label its Secrets. After a restore, this one shows whose they are.
		own := &corev1.Secret{ObjectMeta: clusterMeta(s.cluster, name+v1alpha1.TalosSecretSuffix)}
		if existing, err := find(ctx, live, own); err != nil || existing != nil {
			return err
		}
		secrets = append(secrets, name+"-kubeconfig", name+"-ca")
	}
	for _, secret := range secrets {
		existing := &corev1.Secret{}
		switch err := live.Get(ctx, client.ObjectKey{Namespace: s.cluster.Namespace, Name: secret}, existing); {
		case apierrors.IsNotFound(err):
		case err != nil:
			return err
		case !s.on.local() || existing.Labels[clusterv1.ClusterNameLabel] != name:
			return condition.Blocked("NameTaken", "Secret %s exists and was made for something else; remove it, or choose another name", secret).Polled()
		}
	}
	return nil
}

// checkSubnetName refuses a subnet whose AddressPool would have a name of addressPoolName's: machines on a granted
// network could then be given addresses that the tenant chose.
func checkSubnetName(ctx context.Context, c client.Reader, vpc *appsv1.VirtualPrivateCloud, subnet string) error {
	if !strings.HasPrefix(vpc.Name, namePrefix) {
		return nil
	}
	t, err := tenant.Of(ctx, c, vpc.Namespace)
	if err != nil {
		return err
	}
	granted, err := tenant.Networks(ctx, c, t)
	if err == nil && slices.ContainsFunc(granted, func(n v1alpha1.TenantNetwork) bool { return n.Name == subnet }) {
		return condition.Blocked("NameTaken", "%s is kept for a cluster's addresses on the network %s; give the subnet or the VPC another name",
			v1alpha1.SubnetNetwork(vpc.Name, subnet), subnet)
	}
	return err
}
