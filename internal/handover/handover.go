// Package handover gives a site to another management plane. It copies what clusterctl move does not: the operator's
// objects, the tokens, and the record of which addresses and VLANs are taken.
package handover

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// Site hands a site over, and returns the namespaces of its tenants, which are then to be moved with clusterctl.
//
// Only one plane ever works on the site: from stops before anything is copied, and to starts with the last object, the
// site itself. Repeating an interrupted call completes it, and repeating a complete one changes nothing.
func Site(ctx context.Context, from, to client.Client, name string) (namespaces []string, err error) {
	s, err := hand(ctx, from, to, "", func() (*estate, error) { return read(ctx, from, name) })
	if err != nil {
		return nil, err
	}
	return s.namespaces, nil
}

// hand moves what survey reads. heir becomes the value of the site's annotation.
func hand(ctx context.Context, from, to client.Client, heir string, survey func() (*estate, error)) (*estate, error) {
	s, err := survey()
	if err != nil {
		return nil, err
	}
	name := s.site.Name
	arrived, err := s.arrivedAt(ctx, to)
	if err != nil {
		return nil, err
	}
	if !arrived {
		if err := s.checkRoom(ctx, to); err != nil {
			return nil, err
		}
		if err := s.checkMovable(ctx, from); err != nil {
			return nil, err
		}
		if err := s.checkAtRest(ctx, from); err != nil {
			return nil, err
		}
	}
	if err := condition.Record(ctx, from, s.site, func() { metav1.SetMetaDataAnnotation(&s.site.ObjectMeta, v1alpha1.HandedOverAnnotation, heir) }); err != nil {
		return nil, err
	}
	if !arrived {
		if err := copySite(ctx, to, survey); err != nil {
			return nil, fmt.Errorf("%w; no plane manages the site until you run this again, or take it back with: kubectl annotate proxmoxsite %s %s-",
				err, name, v1alpha1.HandedOverAnnotation)
		}
	}
	return s, nil
}

// copySite reads everything again, since the plane was still at work during the checks.
func copySite(ctx context.Context, to client.Client, survey func() (*estate, error)) error {
	s, err := survey()
	if err != nil {
		return err
	}
	delete(s.site.Annotations, v1alpha1.HandedOverAnnotation)
	for _, object := range s.inOrder() {
		if err := copyObject(ctx, to, object); err != nil {
			return fmt.Errorf("copying %s: %w", describe(object), err)
		}
	}
	return nil
}

func copyObject(ctx context.Context, to client.Client, object client.Object) error {
	// Owners are objects of the old plane. Their copies adopt these again.
	object.SetOwnerReferences(nil)
	object.SetUID("")
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	if err := to.Create(ctx, object.DeepCopyObject().(client.Object)); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	network, ok := object.(*v1alpha1.ProxmoxNetwork)
	if !ok || network.Status.VLAN == 0 {
		return nil
	}
	// A VLAN that is not confirmed loses its rights, and may go to another network before its guests have arrived.
	network.Status.Observed = v1alpha1.Observed{}
	unconfirmed := network.DeepCopy()
	unconfirmed.Status = v1alpha1.ProxmoxNetworkStatus{}
	return to.Status().Patch(ctx, network, client.MergeFrom(unconfirmed))
}

// arrivedAt reports whether an earlier call has completed.
func (s *estate) arrivedAt(ctx context.Context, to client.Reader) (bool, error) {
	there := &v1alpha1.ProxmoxSite{}
	switch err := to.Get(ctx, client.ObjectKeyFromObject(s.site), there); {
	case apierrors.IsNotFound(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("reading the target, where Moorage must be installed: %w", err)
	case there.UID == s.site.UID:
		return false, fmt.Errorf("the target is the plane that has ProxmoxSite %s now; name another", there.Name)
	case there.Spec.InstallationID != s.site.Spec.InstallationID:
		return false, fmt.Errorf("the target has a ProxmoxSite %s of its own; use a plane on which `moorage setup` has not made one of that name", there.Name)
	case there.HandedOver():
		return false, fmt.Errorf("the target still has what it once handed over; there, delete ProxmoxSite %s with its tenants, their namespaces, its images, zones and token Secrets", there.Name)
	}
	return true, nil
}
