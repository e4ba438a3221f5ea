package restore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/broker"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/poll"
	"moorage.dev/moorage/internal/volume"
)

const (
	// startTimeout is how long a control plane may take to answer.
	startTimeout   = 5 * time.Minute
	requestTimeout = 15 * time.Second
)

// ControlPlane takes one cluster's own objects back in time, in a running plane. Its machines and disks stay as they are.
type ControlPlane struct {
	Client client.Client
	// Name and ID are those of the LocalControlPlane when it was backed up, and Version the Kubernetes that it ran.
	Name        client.ObjectKey
	ID, Version string
	// Dir is its directory, into which Stage puts the data.
	Dir      string
	Stage    func(context.Context) error
	Progress func(message string)
}

// Run returns once the control plane serves the restored data. The cluster is left paused.
func (cp ControlPlane) Run(ctx context.Context) (*Report, error) {
	c := cp.Client
	plane, cluster, err := cp.find(ctx)
	if err != nil {
		return nil, err
	}
	unit := Unit{clusterKind, cluster.Namespace, cluster.Name}
	var saved corev1.NodeList
	if api, err := broker.Connect(ctx, c, unit.key(), requestTimeout); err == nil {
		_ = api.List(ctx, &saved) // A control plane that is down is a common reason for a restore.
	}
	if err := unit.pause(ctx, c); err != nil {
		return nil, err
	}
	cp.Progress("Unpacking the data")
	if err := cp.Stage(ctx); err != nil {
		if !isPaused(cluster) {
			err = errors.Join(err, unit.unpause(context.WithoutCancel(ctx), c))
		}
		return nil, err
	}
	cp.Progress("Restarting the control plane")
	// Any change brings a reconcile.
	if err := condition.Record(ctx, c, plane, func() { annotate(plane, marker, time.Now().UTC().Format(time.RFC3339Nano), true) }); err != nil {
		return nil, err
	}
	err = poll.Until(ctx, startTimeout, func() (bool, error) { return !kubeproc.HasStaged(cp.Dir), nil })
	if errors.Is(err, poll.ErrTimedOut) {
		return nil, fmt.Errorf("`moorage up` has not taken the data in %s; `moorage status` may say why", cp.Dir)
	} else if err != nil {
		return nil, err
	}
	api, err := awaitAPI(ctx, c, unit.key())
	if err != nil {
		return nil, err
	}
	machines, err := runningMachines(ctx, c, unit.key())
	if err != nil {
		return nil, err
	}
	if err := matchNodes(ctx, api, machines, saved.Items, nil); err != nil {
		return nil, err
	}
	return compareClaims(ctx, c, unit)
}

// Check makes Run's checks, and changes nothing.
func (cp ControlPlane) Check(ctx context.Context) error {
	_, _, err := cp.find(ctx)
	return err
}

func (cp ControlPlane) find(ctx context.Context) (*v1alpha1.LocalControlPlane, *clusterv1.Cluster, error) {
	plane := &v1alpha1.LocalControlPlane{}
	if err := cp.Client.Get(ctx, cp.Name, plane); client.IgnoreNotFound(err) != nil {
		return nil, nil, err
	}
	cluster, err := util.GetOwnerCluster(ctx, cp.Client, plane.ObjectMeta)
	switch {
	case client.IgnoreNotFound(err) != nil:
		return nil, nil, err
	case cluster == nil || plane.Spec.ID != cp.ID || !cluster.DeletionTimestamp.IsZero():
		return nil, nil, fmt.Errorf("the cluster that had the control plane %s was deleted, with its keys and machines, so it cannot be restored alone", cp.Name)
	}
	if err := kubeproc.CheckSkew(cp.Version, plane.Spec.Version); err != nil {
		return nil, nil, fmt.Errorf("Kubernetes %s wrote the backup, and the cluster's %s cannot take that over; use a later backup", cp.Version, plane.Spec.Version) //nolint:staticcheck // a name
	}
	return plane, cluster, nil
}

// compareClaims retains the disks that the restored cluster has never heard of, which its deletion would take along.
func compareClaims(ctx context.Context, c client.Client, unit Unit) (*Report, error) {
	handles, err := broker.References(ctx, c, unit.key())
	if err != nil {
		return nil, err
	}
	entries, err := volume.List(ctx, c, client.InNamespace(unit.Namespace))
	if err != nil {
		return nil, err
	}
	paused, err := pausedUnits(ctx, c)
	if err != nil {
		return nil, err
	}
	// The pause may be somebody else's.
	s := &survey{Report: Report{Paused: slices.DeleteFunc(paused, func(u Unit) bool { return u != unit })}}
	for _, e := range entries {
		if _, named := handles[e.GetName()]; !named && e.Ledger().Cluster == unit.Name && e.GetDeletionTimestamp().IsZero() {
			if err := condition.Record(ctx, c, e, func() { e.Ledger().Retain = true }); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
			s.note(Extra, volume.KindOf(e), client.ObjectKeyFromObject(e), "the backup has no claim %s; the disk is retained", e.Ledger().Claim)
		}
		delete(handles, e.GetName())
	}
	for _, handle := range slices.Sorted(maps.Keys(handles)) {
		s.note(Missing, volume.Kind, client.ObjectKey{Namespace: unit.Namespace, Name: handle}, "the backup names this disk, which does not exist")
	}
	return &s.Report, nil
}

// awaitAPI returns a client of a cluster once it answers.
func awaitAPI(ctx context.Context, c client.Reader, cluster client.ObjectKey) (api client.Client, err error) {
	var silence error
	err = poll.Until(ctx, startTimeout, func() (bool, error) {
		if api, silence = broker.Connect(ctx, c, cluster, requestTimeout); apierrors.IsNotFound(silence) {
			return false, silence
		}
		if silence == nil {
			silence = api.List(ctx, &corev1.NodeList{}, client.Limit(1))
		}
		return silence == nil, nil
	})
	if errors.Is(err, poll.ErrTimedOut) {
		return nil, fmt.Errorf("the cluster's API does not answer (%v); `moorage status` says why", silence) //nolint:errorlint // NotFound has a meaning here
	}
	return api, err
}
