// Package controlplane is the controller of LocalControlPlane: a tenant cluster's control plane, run as processes
// beside Moorage, with the credentials and approvals that let the cluster's own machines join it.
package controlplane

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/selfimage"
	"moorage.dev/moorage/internal/turns"
)

// renewalInterval is how often certificates and the bootstrap token are looked at, since no watch reports age.
const renewalInterval = time.Hour

// Reconciler runs LocalControlPlanes. They keep serving when its manager stops, and the next one adopts them.
type Reconciler struct {
	// Dir holds one directory for each control plane, named by its spec.id.
	Dir    string
	Finder kubebin.Finder
	// Image says how to build Moorage's own, for clusters that name none. Without it they get no tunnel agents.
	Image *selfimage.Options
	// Clock is what certificates and the bootstrap token are issued and renewed by. The default is the real one.
	Clock clock.WithTicker
	// DieWithParent ends the control planes with the manager, or with this process. Tests and the demo set it.
	DieWithParent bool

	client client.Client
	// live reads past the cache, for whatever must not be made twice.
	live   client.Reader
	trust  *sharedPort[trustEntry]
	images *imageService
	due    chan event.GenericEvent

	instances     instances
	turns         turns.Turns
	failedFetches sync.Map // of version to failedFetch
	allocating    sync.Mutex
	// working is shared by reconciles, and taken alone by the shutdown.
	working sync.RWMutex
}

// scope is what one reconcile works on.
type scope struct {
	before, plane *v1alpha1.LocalControlPlane
	cluster       *clusterv1.Cluster
}

// hasServed reports whether anyone may rely on the control plane's data and identity. It is read from spec because
// status does not survive a restore.
func (s *scope) hasServed() bool { return s.plane.Spec.ControlPlaneEndpoint.Host != "" }

// host is the name by which workers know the cluster. Only their own hosts file resolves it.
func (s *scope) host() string {
	return s.cluster.Name + "." + s.cluster.Namespace + ".moorage.internal"
}

// Reconcile brings one control plane to its spec.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	r.working.RLock()
	defer r.working.RUnlock()
	select {
	case <-ctx.Done(): // nothing may start after the shutdown
		return ctrl.Result{}, nil
	default:
	}
	plane := &v1alpha1.LocalControlPlane{}
	if err := r.client.Get(ctx, request.NamespacedName, plane); apierrors.IsNotFound(err) {
		// If it went without its finalizer, the data stays. A failed start may have left programs with no instance.
		return ctrl.Result{}, errors.Join(r.stop(request.NamespacedName), r.stopUnwanted(ctx))
	} else if err != nil {
		return ctrl.Result{}, err
	}
	s := &scope{before: plane.DeepCopy(), plane: plane}
	outcome := r.reconcile(ctx, s)
	if errors.Is(outcome, turns.ErrBusy) {
		return ctrl.Result{RequeueAfter: turns.RetryDelay}, nil
	}
	if r.instances.get(request.NamespacedName) == nil {
		condition.Set(plane, clusterv1.AvailableCondition, outcome)
	}
	return condition.Finish(ctx, r.client, s.before, plane, outcome)
}

func (r *Reconciler) reconcile(ctx context.Context, s *scope) (err error) {
	if s.cluster, err = util.GetOwnerCluster(ctx, r.client, s.plane.ObjectMeta); client.IgnoreNotFound(err) != nil {
		return err
	}
	paused := condition.SetPaused(s.plane, s.cluster)
	if !s.plane.DeletionTimestamp.IsZero() {
		return r.delete(ctx, s, paused)
	}
	if s.cluster == nil {
		return condition.Waiting("WaitingForCluster", "waiting for a Cluster to name this control plane in its spec.controlPlaneRef")
	}
	// From here on a tenant can make the work hang, for as long as a start may take.
	return r.turns.Take(ctx, client.ObjectKeyFromObject(s.plane), func(ctx context.Context) error { return r.serve(ctx, s, paused) })
}

func (r *Reconciler) serve(ctx context.Context, s *scope, paused bool) error {
	if err := r.takeRestoredData(s); err != nil {
		return err
	}
	if paused {
		// A pause freezes a cluster; it must not keep one down after Moorage restarts.
		if running := r.instances.get(client.ObjectKeyFromObject(s.plane)); running != nil {
			return running.health(ctx, s)
		} else if !s.hasServed() {
			return errPaused
		}
	}
	if err := r.allocate(ctx, s); err != nil {
		return err
	}
	return r.converge(ctx, s)
}

func (r *Reconciler) converge(ctx context.Context, s *scope) error {
	s.plane.Status.ExternalManagedControlPlane = new(true)
	if err := r.claimDirectory(s); err != nil {
		return err
	}
	identity, err := r.identity(ctx, s)
	if err != nil {
		return err
	}
	// An instance with an error is one that kept its earlier configuration, and still needs its renewals.
	running, refused := r.run(ctx, s, identity)
	if running == nil {
		return refused
	}
	s.plane.Status.Version = running.config.Binaries.Version
	// The cluster's webhooks need the tunnel, so nothing that the tunnel needs may wait for a write to the cluster.
	trustErr, imageErr := r.serveTrust(ctx, s, identity, running), r.serveImage(ctx, s, running)
	if err := running.health(ctx, s); err != nil {
		return err
	}
	if err := r.writeKubeconfigs(ctx, s, running); err != nil {
		return err
	}
	if err = admitWorkers(ctx, running.client, running.approver, identity.bootstrapToken, r.Clock.Now()); err == nil {
		err = r.publish(ctx, s)
	}
	tunnelErr := running.connectWorkers(ctx, s, imageErr)
	return cmp.Or(err, refused, trustErr, tunnelErr)
}

// publish comes last, because Cluster API waits 30 seconds after a connection that fails.
func (r *Reconciler) publish(ctx context.Context, s *scope) error {
	err := condition.Save(ctx, r.client, s.plane, func() {
		s.plane.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: s.host(), Port: s.plane.Spec.Port}
	})
	if err == nil {
		s.plane.Status.Initialization.ControlPlaneInitialized = new(true)
	}
	return err
}

func (r *Reconciler) delete(ctx context.Context, s *scope, paused bool) error {
	moving := condition.Moving(s.plane)
	if paused && !moving {
		return errPaused
	}
	if err := r.stop(client.ObjectKeyFromObject(s.plane)); err != nil {
		return err
	}
	remove := !moving && controllerutil.ContainsFinalizer(s.plane, v1alpha1.Finalizer)
	if err := r.vacateDirectory(s.plane, remove); err != nil {
		return err
	}
	if remove {
		if err := r.deleteSecrets(ctx, s.plane); err != nil {
			return err
		}
	}
	if err := condition.Release(ctx, r.client, s.plane); err != nil {
		return err
	}
	return condition.Waiting("Deleting", "the control plane has stopped")
}

var errPaused = condition.Waiting(clusterv1.PausedReason, "the Cluster or this control plane is paused")
