package controlplane

import (
	"cmp"
	"context"
	"net/netip"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsapply "k8s.io/client-go/applyconfigurations/apps/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	metaapply "k8s.io/client-go/applyconfigurations/meta/v1"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/tunnel"
)

const (
	// agentName names the DaemonSet and its Secret in kube-system.
	agentName        = "moorage-tunnel-agent"
	agentCredentials = "/run/tunnel"
	nobody           = 65534
)

// connectWorkers keeps the tunnel's agents installed. It does not wait for them: a cluster may have no workers.
func (i *instance) connectWorkers(ctx context.Context, s *scope, imageErr error) error {
	err := imageErr
	if err == nil && s.plane.Status.Image == "" {
		condition.Set(s.plane, v1alpha1.TunnelInstalledCondition, condition.Blocked("NoImage",
			"this Moorage cannot build an image for the workers; run `moorage image push` on Linux, and name the result in the site's spec.moorageImage"))
		return nil
	}
	if err == nil {
		err = i.installAgents(ctx, s.plane.Status.Image)
	}
	condition.Set(s.plane, v1alpha1.TunnelInstalledCondition, err)
	return err
}

func (i *instance) installAgents(ctx context.Context, image string) error {
	ctx, cancel := context.WithTimeout(ctx, tenantTimeout)
	defer cancel()
	blocked := func(err error) error {
		return condition.Blocked("TunnelBlocked", "cannot install %s in the cluster: %v; check the cluster's admission webhooks and policies", agentName, err).Polled()
	}
	var old corev1.Secret
	if err := i.client.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: agentName}, &old); client.IgnoreNotFound(err) != nil {
		return blocked(err)
	}
	pair := pki.KeyPair{Cert: old.Data[corev1.TLSCertKey], Key: old.Data[corev1.TLSPrivateKeyKey]}
	pair, err := i.config.CA.Renew(pair, pki.Leaf{CommonName: tunnel.AgentName}, i.config.Clock.Now())
	if err != nil {
		return err
	}
	for _, object := range []runtime.ApplyConfiguration{
		rbacapply.ClusterRoleBinding("moorage:kubelet-api-admin").
			WithRoleRef(rbacapply.RoleRef().WithKind("ClusterRole").WithName("system:kubelet-api-admin")).
			WithSubjects(rbacapply.Subject().WithKind("User").WithName(kubeproc.KubeletClient)),
		coreapply.ServiceAccount(agentName, metav1.NamespaceSystem).WithAutomountServiceAccountToken(false),
		coreapply.Secret(agentName, metav1.NamespaceSystem).WithType(corev1.SecretTypeTLS).WithData(secretData{
			corev1.ServiceAccountRootCAKey: i.config.CA.Cert, corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key,
		}),
		agentDaemonSet(image, netip.AddrPortFrom(i.config.AdvertiseAddress, uint16(i.config.TunnelPort))),
	} {
		// A webhook that holds back one of these may be waiting for the tunnel that the others mend.
		err = cmp.Or(err, i.client.Apply(ctx, object, client.FieldOwner("moorage"), client.ForceOwnership))
	}
	if err != nil {
		return blocked(err)
	}
	return nil
}

// agentDaemonSet runs on a node that has no CNI, DNS or kube-proxy, so that these can be debugged through it.
func agentDaemonSet(image string, server netip.AddrPort) *appsapply.DaemonSetApplyConfiguration {
	labels := map[string]string{"app.kubernetes.io/name": agentName}
	container := coreapply.Container().WithName("agent").WithImage(image).
		WithArgs("tunnel-agent", "--server="+server.String(), "--credentials="+agentCredentials, "--node-address=$(NODE_ADDRESS)").
		WithEnv(coreapply.EnvVar().WithName("NODE_ADDRESS").
			WithValueFrom(coreapply.EnvVarSource().WithFieldRef(coreapply.ObjectFieldSelector().WithAPIVersion("v1").WithFieldPath("status.hostIP")))).
		WithVolumeMounts(coreapply.VolumeMount().WithName("credentials").WithMountPath(agentCredentials).WithReadOnly(true)).
		WithResources(coreapply.ResourceRequirements().WithRequests(corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("48Mi"),
		})).
		WithSecurityContext(coreapply.SecurityContext().
			WithRunAsUser(nobody).WithRunAsGroup(nobody).WithRunAsNonRoot(true).
			WithAllowPrivilegeEscalation(false).WithReadOnlyRootFilesystem(true).
			WithCapabilities(coreapply.Capabilities().WithDrop("ALL")).
			WithSeccompProfile(coreapply.SeccompProfile().WithType(corev1.SeccompProfileTypeRuntimeDefault)))
	pod := coreapply.PodSpec().WithContainers(container).
		WithHostNetwork(true).WithDNSPolicy(corev1.DNSDefault).WithEnableServiceLinks(false).
		WithServiceAccountName(agentName).WithPriorityClassName("system-node-critical").
		WithTolerations(coreapply.Toleration().WithOperator(corev1.TolerationOpExists)).
		WithVolumes(coreapply.Volume().WithName("credentials").WithSecret(coreapply.SecretVolumeSource().WithSecretName(agentName)))
	// An old agent stays until its successor runs, so an image that cannot be pulled does not cut the tunnel.
	surge := appsapply.RollingUpdateDaemonSet().WithMaxSurge(intstr.FromString("25%")).WithMaxUnavailable(intstr.FromInt32(0))
	return appsapply.DaemonSet(agentName, metav1.NamespaceSystem).WithLabels(labels).WithSpec(appsapply.DaemonSetSpec().
		WithSelector(metaapply.LabelSelector().WithMatchLabels(labels)).
		WithMinReadySeconds(5).
		WithUpdateStrategy(appsapply.DaemonSetUpdateStrategy().WithType(appsv1.RollingUpdateDaemonSetStrategyType).WithRollingUpdate(surge)).
		WithTemplate(coreapply.PodTemplateSpec().WithLabels(labels).WithSpec(pod)))
}
