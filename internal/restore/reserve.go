package restore

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/volume"
)

// Reserve compares a read-only plane with Proxmox, reserves what only Proxmox has, corrects the ledger, and pauses the
// units that differ. It only reads Proxmox.
func Reserve(ctx context.Context, c client.Client) (*Report, error) {
	s, err := takeSurvey(ctx, c)
	if err != nil {
		return nil, err
	}
	return &s.Report, s.settle(ctx)
}

// settle pauses first, since a correction erases the difference that calls for the pause.
func (s *survey) settle(ctx context.Context) (err error) {
	for unit := range s.differing {
		if err := unit.pause(ctx, s.client); err != nil {
			return err
		}
		if unit.Kind != vpcKind {
			continue
		}
		for _, m := range s.lost[unit] { // A VPC's pause does not reach its machines.
			if err := (Unit{machineKind, m.Namespace, m.Name}).pause(ctx, s.client); err != nil {
				return err
			}
		}
	}
	if s.Paused, err = pausedUnits(ctx, s.client); err != nil {
		return err
	}
	if err := s.correct(ctx, func(volume.Drift) bool { return true }); err != nil {
		return err
	}
	return s.reserve(ctx)
}

// pauseBlind pauses the clusters whose attachments could not be checked.
func (s *survey) pauseBlind(ctx context.Context) error {
	var clusters clusterv1.ClusterList
	if err := s.client.List(ctx, &clusters); err != nil {
		return err
	}
	for _, cluster := range clusters.Items {
		if s.blind[cluster.Namespace] != "" {
			s.differing[Unit{clusterKind, cluster.Namespace, cluster.Name}] = true
		}
	}
	return nil
}

func (s *survey) correct(ctx context.Context, wanted func(volume.Drift) bool) error {
	for _, d := range s.drifts {
		if !wanted(d) {
			continue
		}
		if err := d.Correct(ctx, s.client, marker); err != nil {
			return fmt.Errorf("correcting %s %s: %w", volume.KindOf(d.Entry()), client.ObjectKeyFromObject(d.Entry()), err)
		}
	}
	return nil
}

func (s *survey) reserve(ctx context.Context) error {
	for _, reserve := range s.reservations {
		if err := reserve(ctx); err != nil {
			return fmt.Errorf("reserving VMIDs and VLANs: %w", err)
		}
	}
	for _, address := range s.addresses {
		// Its tenant may have been added after the backup.
		for _, object := range []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: address.Namespace}}, address} {
			if err := s.client.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
				return fmt.Errorf("reserving %s in namespace %s: %w", address.Spec.Address, address.Namespace, err)
			}
		}
	}
	_, err := s.release(ctx)
	return err
}

// release frees the reserved addresses whose guests are gone, unless anything could not be read.
func (s *survey) release(ctx context.Context) (freed []string, _ error) {
	var reserved ipamv1.IPAddressList
	if err := s.client.List(ctx, &reserved, client.HasLabels{marker}); err != nil || len(s.Obstacles) > 0 {
		return nil, err
	}
	for i := range reserved.Items {
		address := &reserved.Items[i]
		if slices.ContainsFunc(s.addresses, func(a *ipamv1.IPAddress) bool { return a.Namespace == address.Namespace && a.Name == address.Name }) {
			continue
		}
		if err := s.client.Delete(ctx, address); client.IgnoreNotFound(err) != nil {
			return freed, err
		}
		freed = append(freed, address.Spec.Address)
	}
	return freed, nil
}

// Release frees the addresses that a restore reserved for guests that have since been removed, and returns them.
func Release(ctx context.Context, c client.Client) ([]string, error) {
	s, err := takeSurvey(ctx, c)
	if err != nil {
		return nil, err
	}
	if len(s.Obstacles) > 0 {
		return nil, fmt.Errorf("no address is released while %s", s.Obstacles[0])
	}
	return s.release(ctx)
}
