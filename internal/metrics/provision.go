package metrics

import (
	"context"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/volume"
)

// timeProvisioning goes by spec, so an object that a restore brings back is not counted again.
func (m *instruments) timeProvisioning(ctx context.Context, informers cache.Informers) error {
	for kind, object := range map[string]client.Object{
		"ProxmoxMachine": &v1alpha1.ProxmoxMachine{}, volume.Kind: &v1alpha1.ProxmoxVolume{}, volume.SnapshotKind: &v1alpha1.ProxmoxSnapshot{},
	} {
		times := m.provisionTime.WithLabelValues(kind)
		informer, err := informers.GetInformer(ctx, object)
		if err != nil {
			return err
		}
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{UpdateFunc: func(before, after any) {
			if now := after.(client.Object); provisioned(now) && !provisioned(before.(client.Object)) {
				times.Observe(time.Since(now.GetCreationTimestamp().Time).Seconds())
			}
		}})
		if err != nil {
			return err
		}
	}
	return nil
}

func provisioned(object client.Object) bool {
	if machine, ok := object.(*v1alpha1.ProxmoxMachine); ok {
		return machine.Spec.ProviderID != ""
	}
	return object.(volume.Entry).Ledger().Made()
}
