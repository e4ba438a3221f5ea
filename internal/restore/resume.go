package restore

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/broker"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/volume"
)

// FindPaused returns the paused unit that a user means. The namespace may be empty.
func FindPaused(ctx context.Context, reader client.Reader, namespace, name string) (Unit, error) {
	all, err := pausedUnits(ctx, reader)
	if err != nil {
		return Unit{}, err
	}
	units := slices.DeleteFunc(all, func(u Unit) bool {
		return namespace != "" && u.Namespace != namespace || u.Name != name && (u.Kind != clusterKind || u.Name != apps.ClusterName(name))
	})
	if len(units) == 0 {
		return Unit{}, fmt.Errorf("a restore has paused nothing named %s; `moorage restore status` lists what it has", name)
	}
	// A cluster and a VPC of one name go in turn, the VPC first.
	if last := units[len(units)-1]; !slices.ContainsFunc(units, func(u Unit) bool { return u.Namespace != last.Namespace }) {
		return last, nil
	}
	return Unit{}, fmt.Errorf("a restore has paused %s in several namespaces; choose with -n", name)
}

// Resume lets a paused unit of a running plane go on. It returns the names of the machines without a guest, which it
// has deleted so that they are replaced: their addresses may since have gone to others.
func (u Unit) Resume(ctx context.Context, c client.Client, force bool) (replaced []string, _ error) {
	object, err := u.read(ctx, c)
	if err != nil {
		return nil, err
	}
	s, err := takeSurvey(ctx, c)
	if err != nil {
		return nil, err
	}
	if why := s.blind[u.Namespace]; why != "" && !force {
		return nil, fmt.Errorf("%s stays paused, since it is not known who has which disk: %s. With --force, a volume may get attached twice", u, why)
	}
	leaving := !object.GetDeletionTimestamp().IsZero()
	if i := slices.IndexFunc(s.lost[u], heldEtcd); i >= 0 && !leaving && !force {
		return nil, fmt.Errorf("%s stays paused, since its control-plane machine %s is gone, and newer VMs may have its etcd. With --force, Cluster API replaces it, and starts an empty cluster if none is left",
			u, s.lost[u][i].Name)
	}
	if err := s.correct(ctx, func(d volume.Drift) bool { return slices.Contains(clustersOf(d), u) }); err != nil {
		return nil, err
	}
	if err := s.reserve(ctx); err != nil {
		return nil, err
	}
	if u.Kind == clusterKind {
		if err := s.matchCluster(ctx, u, leaving); err != nil && !force {
			return nil, fmt.Errorf("%s stays paused: %w", u, err)
		}
	}
	for _, m := range s.lost[u] {
		if u.Kind == clusterKind && leaving {
			break
		}
		if err := discard(ctx, c, m); err != nil {
			return replaced, fmt.Errorf("deleting machine %s: %w", m.Name, err)
		}
		replaced = append(replaced, m.Name)
	}
	return replaced, client.IgnoreNotFound(setPaused(ctx, c, object, false))
}

// heldEtcd reports whether a machine has run as part of a control plane on VMs, whose data is in no backup of Moorage's.
func heldEtcd(m *v1alpha1.ProxmoxMachine) bool {
	_, controls := m.Labels[clusterv1.MachineControlPlaneLabel]
	return controls && m.Spec.ProviderID != ""
}

func discard(ctx context.Context, c client.Client, m *v1alpha1.ProxmoxMachine) error {
	owner, err := util.GetOwnerMachine(ctx, c, m.ObjectMeta)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if owner != nil {
		return client.IgnoreNotFound(c.Delete(ctx, owner, client.Preconditions{UID: &owner.UID}))
	}
	if err = c.Delete(ctx, m, client.Preconditions{UID: &m.UID}); err == nil && m.Annotations[marker] != "" {
		err = setPaused(ctx, c, m, false)
	}
	return client.IgnoreNotFound(err)
}

// matchCluster brings a cluster's own objects in line with its machines and the ledger, which may be newer.
func (s *survey) matchCluster(ctx context.Context, u Unit, leaving bool) error {
	entries, err := volume.List(ctx, s.client, client.InNamespace(u.Namespace))
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e volume.Entry) bool { return e.Ledger().Cluster != u.Name })
	nodes := map[string]string{}
	for _, e := range entries {
		if a := volume.AttachmentOf(e); a != nil {
			nodes[e.GetName()] = a.Node
		}
		if err := condition.Record(ctx, s.client, e, func() { annotate(e, marker, "", false) }); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if leaving {
		return nil
	}
	api, err := awaitAPI(ctx, s.client, u.key())
	if apierrors.IsNotFound(err) { // It has never had a control plane.
		return nil
	} else if err != nil {
		return err
	}
	machines, err := runningMachines(ctx, s.client, u.key())
	if err != nil {
		return err
	}
	machines = slices.DeleteFunc(machines, func(m clusterv1.Machine) bool {
		return slices.ContainsFunc(s.lost[u], func(lost *v1alpha1.ProxmoxMachine) bool { return lost.Spec.ProviderID == m.Spec.ProviderID })
	})
	if err := matchNodes(ctx, api, machines, nil, s.strays); err != nil {
		return err
	}
	return broker.Reattach(ctx, api, nodes)
}
