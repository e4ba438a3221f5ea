package controlplane

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	certificatesinformers "k8s.io/client-go/informers/certificates/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/pki"
)

// approver approves the certificate requests of one cluster's own machines. Others stay pending, for the machine may
// yet appear, and the cluster's admin may have nodes of their own.
type approver struct {
	cluster       types.NamespacedName
	machines      client.Client
	tenant        kubernetes.Interface
	informer      cache.SharedIndexInformer
	queue         workqueue.TypedRateLimitingInterface[string]
	bootstrapUser atomic.Value // of string
}

func newApprover(config *rest.Config, machines client.Client, cluster types.NamespacedName) (*approver, error) {
	tenant, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	a := &approver{
		cluster: cluster, machines: machines, tenant: tenant,
		informer: certificatesinformers.NewCertificateSigningRequestInformer(tenant, 0, nil),
		queue:    workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](100*time.Millisecond, time.Minute)),
	}
	a.bootstrapUser.Store("")
	_, err = a.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    a.enqueue,
		UpdateFunc: func(_, object any) { a.enqueue(object) },
	})
	return a, errors.Join(err, a.informer.SetTransform(summarize))
}

// summarize keeps of a request only its name, and its signer while it awaits us, so that a tenant's requests cannot
// fill Moorage's memory.
func summarize(object any) (any, error) {
	csr, ok := object.(*certificatesv1.CertificateSigningRequest)
	if !ok {
		return object, nil
	}
	summary := &certificatesv1.CertificateSigningRequest{ObjectMeta: metav1.ObjectMeta{Name: csr.Name, ResourceVersion: csr.ResourceVersion}}
	if awaitsDecision(csr) {
		summary.Spec.SignerName = csr.Spec.SignerName
	}
	return summary, nil
}

func awaitsDecision(csr *certificatesv1.CertificateSigningRequest) bool {
	_, kubelets := kubeletUsages[csr.Spec.SignerName]
	return kubelets && len(csr.Status.Conditions) == 0
}

func (a *approver) enqueue(object any) {
	if csr, ok := object.(*certificatesv1.CertificateSigningRequest); ok && awaitsDecision(csr) {
		a.queue.Add(csr.Name)
	}
}

// reconsider looks again at every pending request, after a change to what the decision rests on.
func (a *approver) reconsider() {
	for _, object := range a.informer.GetStore().List() {
		a.enqueue(object)
	}
}

// trustToken names the one bootstrap token that may ask for a machine's first certificate.
func (a *approver) trustToken(token pki.BootstrapToken) {
	if user := token.User(); a.bootstrapUser.Swap(user) != user {
		a.reconsider()
	}
}

func (a *approver) run(ctx context.Context) {
	var informer sync.WaitGroup
	defer informer.Wait()
	informer.Go(func() {
		a.informer.RunWithContext(ctx)
		a.queue.ShutDown()
	})
	for {
		name, shutdown := a.queue.Get()
		if shutdown {
			return
		}
		if err := a.decide(ctx, name); client.IgnoreNotFound(err) == nil || ctx.Err() != nil {
			a.queue.Forget(name)
		} else {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot decide on a certificate request", "csr", name)
			a.queue.AddRateLimited(name)
		}
		a.queue.Done(name)
	}
}

func (a *approver) decide(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, tenantTimeout)
	defer cancel()
	requests := a.tenant.CertificatesV1().CertificateSigningRequests()
	csr, err := requests.Get(ctx, name, metav1.GetOptions{})
	if err != nil || !awaitsDecision(csr) {
		return err
	}
	request, err := a.match(ctx, csr)
	if err != nil {
		ctrl.LoggerFrom(ctx).V(1).Info("Left a certificate request pending", "csr", name, "cause", err)
		return nil
	}
	verdict := certificatesv1.CertificateSigningRequestCondition{
		Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue,
		Reason: "MoorageMachine", Message: "the request matches machine " + request.node,
	}
	if request.bootstrap {
		// Every worker holds the token. Left pending, this request would be granted at the node's next reboot.
		if ready, err := a.nodeReady(ctx, request.node); err != nil {
			return err
		} else if ready {
			verdict.Type, verdict.Reason = certificatesv1.CertificateDenied, "NodeAlreadyJoined"
			verdict.Message = "Node " + request.node + " is Ready, so only it may renew its certificate"
		}
	}
	csr.Status.Conditions = append(csr.Status.Conditions, verdict)
	_, err = requests.UpdateApproval(ctx, name, csr, metav1.UpdateOptions{})
	noteJoinStep(ctx, a.machines, a.cluster, request.node, joinStep(csr.Spec.SignerName, err == nil && verdict.Type == certificatesv1.CertificateApproved))
	return err
}

func joinStep(signer string, approved bool) v1alpha1.JoinStep {
	switch {
	case !approved:
		return v1alpha1.KubeletCertificateRequested
	case signer == certificatesv1.KubeletServingSignerName:
		return v1alpha1.ServingCertificateApproved
	}
	return v1alpha1.KubeletCertificateApproved
}

// match returns the request if it is that of one of the cluster's machines, and else why not.
func (a *approver) match(ctx context.Context, csr *certificatesv1.CertificateSigningRequest) (*kubeletRequest, error) {
	request, err := readRequest(csr.Spec, a.bootstrapUser.Load().(string))
	if err != nil {
		return nil, err
	}
	machine, addresses, err := a.machine(ctx, request.node)
	if err != nil {
		return nil, err
	}
	if clusterOf(machine) != a.cluster || !machine.GetDeletionTimestamp().IsZero() {
		return nil, errors.New("the machine is another cluster's, or is being deleted")
	}
	return request, request.within(addresses)
}

// machine returns the management side's record of a node. On KubeVirt that is a Machine, which has its VM's name.
func (a *approver) machine(ctx context.Context, node string) (client.Object, []clusterv1.MachineAddress, error) {
	key, vm := client.ObjectKey{Namespace: a.cluster.Namespace, Name: node}, &v1alpha1.ProxmoxMachine{}
	missing := a.machines.Get(ctx, key, vm)
	if !apierrors.IsNotFound(missing) {
		return vm, vm.Status.Addresses, missing
	}
	machine := &clusterv1.Machine{}
	if err := a.machines.Get(ctx, key, machine); err != nil || machine.Spec.InfrastructureRef.Kind != "KubevirtMachine" {
		return nil, nil, cmp.Or(err, missing)
	}
	return machine, machine.Status.Addresses, nil
}

func (a *approver) nodeReady(ctx context.Context, name string) (bool, error) {
	node, err := a.tenant.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}), nil
}
