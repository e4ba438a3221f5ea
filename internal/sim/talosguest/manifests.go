package talosguest

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

const (
	bootstrappers    = "system:bootstrappers:nodes"
	controlPlaneRole = "node-role.kubernetes.io/control-plane"
)

// applyManifests makes those of Talos's objects that need no pod: what lets kubelets join, and the Service for DNS.
func (p *controlPlane) applyManifests(ctx context.Context, admin kubernetes.Interface) error {
	var errs []error
	made := func(_ any, err error) {
		if !apierrors.IsAlreadyExists(err) {
			errs = append(errs, err)
		}
	}
	id, secret, _ := strings.Cut(p.config.Cluster.Token, ".")
	made(admin.CoreV1().Secrets(metav1.NamespaceSystem).Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "bootstrap-token-" + id}, Type: corev1.SecretTypeBootstrapToken,
		StringData: map[string]string{"token-id": id, "token-secret": secret, "usage-bootstrap-authentication": "true", "auth-extra-groups": bootstrappers},
	}, metav1.CreateOptions{}))

	const approval = "system:certificates.k8s.io:certificatesigningrequests:"
	for _, b := range []struct {
		name, role string
		groups     []string
	}{
		{"system-bootstrap-node-bootstrapper", "system:node-bootstrapper", []string{bootstrappers, "system:nodes"}},
		{"system-bootstrap-approve-node-client-csr", approval + "nodeclient", []string{bootstrappers}},
		{"system-bootstrap-node-renewal", approval + "selfnodeclient", []string{"system:nodes"}},
	} {
		binding := &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: b.name}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: b.role}}
		for _, group := range b.groups {
			binding.Subjects = append(binding.Subjects, rbacv1.Subject{Kind: rbacv1.GroupKind, Name: group})
		}
		made(admin.RbacV1().ClusterRoleBindings().Create(ctx, binding, metav1.CreateOptions{}))
	}

	// A second Service is refused for its address before it is for its name.
	services := admin.CoreV1().Services(metav1.NamespaceSystem)
	if _, err := services.Get(ctx, "kube-dns", metav1.GetOptions{}); apierrors.IsNotFound(err) {
		made(services.Create(ctx, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "kube-dns"}, Spec: corev1.ServiceSpec{
			ClusterIP: clusterDNS(p.config.Cluster.Network.ServiceSubnets)[0].String(), Selector: map[string]string{"k8s-app": "kube-dns"},
			Ports: []corev1.ServicePort{{Name: "dns", Port: 53, Protocol: corev1.ProtocolUDP}, {Name: "dns-tcp", Port: 53}},
		}}, metav1.CreateOptions{}))
	}
	return errors.Join(errs...)
}

// markNode sets what no kubelet may: the role, and the taint that keeps other pods away.
func (p *controlPlane) markNode(ctx context.Context) error {
	api := p.api()
	if api == nil {
		return errors.New("the API server is not ready")
	}
	nodes := api.admin.CoreV1().Nodes()
	return follow(ctx, nodes, "metadata.name="+p.node.Name, func(node *corev1.Node, _ bool) (bool, error) {
		metav1.SetMetaDataLabel(&node.ObjectMeta, controlPlaneRole, "")
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == controlPlaneRole })
		if !p.config.Cluster.AllowScheduling {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: controlPlaneRole, Effect: corev1.TaintEffectNoSchedule})
		}
		_, err := nodes.Update(ctx, node, metav1.UpdateOptions{})
		return err == nil, unlessOvertaken(err)
	})
}
