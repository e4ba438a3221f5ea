package balancer

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// readyCondition is on each Service that Moorage serves. An event tells of each change to it.
const readyCondition = "moorage.dev/LoadBalancerReady"

func (p *pass) publish(ctx context.Context, b *balancer) error {
	next := metav1.Condition{Type: readyCondition, Status: metav1.ConditionTrue, Reason: "LoadBalancerReady", Message: "the address is " + b.address.String()}
	var outcome error
	if b.problem != nil {
		if apierrors.IsConflict(b.problem) {
			return errRetry
		}
		problem := condition.From(b.problem)
		if problem.Reason == "Error" {
			return b.problem // A failure on the management side says nothing about the Service, and is not for the tenant to read.
		}
		if next.Status, next.Reason, next.Message = metav1.ConditionFalse, problem.Reason, problem.Message; problem.Progress {
			next.Status = metav1.ConditionUnknown
		}
		if problem.Poll {
			outcome = errRetry
		}
	}
	service := b.service.DeepCopy()
	setIngress(&service.Status, b)
	changed := meta.SetStatusCondition(&service.Status.Conditions, next)
	if err := p.saveStatus(ctx, b.service, service); err != nil {
		return err
	}
	if changed && next.Status != metav1.ConditionUnknown {
		p.tell(ctx, service, next)
	}
	return outcome
}

func setIngress(status *corev1.ServiceStatus, b *balancer) {
	if !b.usable {
		// An address that is no longer this Service's may soon be another's.
		if !b.address.IsValid() || !slices.ContainsFunc(status.LoadBalancer.Ingress, func(i corev1.LoadBalancerIngress) bool { return i.IP == b.address.String() }) {
			status.LoadBalancer.Ingress = nil
		}
		return
	}
	mode := corev1.LoadBalancerIPModeVIP
	if metav1.HasLabel(b.claim.ObjectMeta, v1alpha1.GatewayLabel) {
		mode = corev1.LoadBalancerIPModeProxy
	}
	status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: b.address.String(), IPMode: &mode}}
}

func (p *pass) forget(ctx context.Context, before *corev1.Service) error {
	service := before.DeepCopy()
	meta.RemoveStatusCondition(&service.Status.Conditions, readyCondition)
	return p.saveStatus(ctx, before, service)
}

func (p *pass) saveStatus(ctx context.Context, before, service *corev1.Service) error {
	if equality.Semantic.DeepEqual(before.Status, service.Status) {
		return nil
	}
	err := p.workload.Status().Patch(ctx, service, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return errRetry
	}
	return err
}

func (p *pass) tell(ctx context.Context, service *corev1.Service, news metav1.Condition) {
	kind, now := corev1.EventTypeNormal, metav1.Now()
	if news.Status == metav1.ConditionFalse {
		kind = corev1.EventTypeWarning
	}
	// The condition says the same, so an event that the cluster refuses is not worth another try.
	_ = p.workload.Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: service.Namespace, GenerateName: service.Name + "-"},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Service", Namespace: service.Namespace, Name: service.Name, UID: service.UID},
		Type:           kind, Reason: news.Reason, Message: news.Message,
		Source: corev1.EventSource{Component: "moorage"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
}
