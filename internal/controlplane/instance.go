package controlplane

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubeproc"
)

const (
	healthInterval  = 5 * time.Second
	portInUseReason = "PortInUse"
)

// instance is a running control plane, with the goroutines that watch it.
type instance struct {
	cluster  types.NamespacedName
	config   kubeproc.Config
	plane    *kubeproc.ControlPlane
	client   client.Client
	approver *approver
	unwatch  func()
	// failedChange is the fingerprint of what this instance was restored after, which is not tried again, and failure
	// says why.
	failedChange string
	failure      error
}

func (r *Reconciler) start(ctx context.Context, s *scope, config kubeproc.Config) (*instance, error) {
	plane, err := kubeproc.Start(ctx, config)
	if err != nil {
		return nil, startProblem(err)
	}
	running := &instance{cluster: client.ObjectKeyFromObject(s.cluster), config: config, plane: plane}
	if running.client, err = client.New(plane.RESTConfig(), client.Options{}); err == nil {
		running.approver, err = newApprover(plane.RESTConfig(), r.client, running.cluster)
	}
	if err != nil {
		plane.Detach()
		return nil, err
	}
	watching, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var watchers sync.WaitGroup
	running.unwatch = func() { cancel(); watchers.Wait() }
	r.instances.put(client.ObjectKeyFromObject(s.plane), running) // first, so that the approver misses no machine

	wake := event.GenericEvent{Object: s.plane.DeepCopy()}
	watchers.Go(func() { running.approver.run(watching) })
	watchers.Go(func() { r.watch(watching, plane, wake) })
	return running, nil
}

func startProblem(err error) error {
	reason := "StartFailed"
	switch {
	case errors.Is(err, kubeproc.ErrDataLost):
		reason = "DataLost"
	case errors.Is(err, kubeproc.ErrForeignData):
		reason = "ForeignData"
	case errors.Is(err, kubeproc.ErrVersionSkew):
		reason = "VersionSkew"
	case errors.Is(err, kubeproc.ErrPortInUse):
		reason = portInUseReason
	}
	return condition.Blocked(reason, "%v", err).Polled()
}

// watch asks for a reconcile when something is wrong or may need renewing, and otherwise leaves a cluster alone.
func (r *Reconciler) watch(ctx context.Context, plane *kubeproc.ControlPlane, wake event.GenericEvent) {
	renewal := r.Clock.NewTicker(renewalInterval)
	defer renewal.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-renewal.C():
		case <-time.After(healthInterval):
			if plane.Health(ctx) == nil {
				continue
			}
		}
		select {
		case <-ctx.Done():
		case r.due <- wake:
		}
	}
}

// health sets the Available condition, which Cluster API mirrors, and returns its cause.
func (i *instance) health(ctx context.Context, s *scope) error {
	err := i.plane.Health(ctx)
	if err != nil {
		err = condition.Blocked("Unhealthy", "%v", err).Polled()
	}
	condition.Set(s.plane, clusterv1.AvailableCondition, err)
	return err
}

// stop ends a control plane's processes and its share of the common ports, and keeps its data.
func (r *Reconciler) stop(key types.NamespacedName) error {
	r.trust.forget(key)
	r.images.forget(key)
	running := r.instances.remove(key)
	if running == nil {
		return nil
	}
	running.unwatch()
	return running.plane.Stop()
}

// ownProcesses sees to it that no process outlives its object, and lets go of the others when the manager stops.
func (r *Reconciler) ownProcesses(ctx context.Context) error {
	if err := r.stopUnwanted(ctx); err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot stop leftover control planes")
	}
	<-ctx.Done()
	r.working.Lock()
	defer r.working.Unlock()
	r.trust.close()
	for _, running := range r.instances.all() {
		running.unwatch()
		running.plane.Detach()
	}
	err := r.images.release()
	if r.DieWithParent {
		err = errors.Join(err, StopAll(r.Dir))
	}
	return err
}
