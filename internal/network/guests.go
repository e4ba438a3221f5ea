package network

import (
	"context"
	"slices"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// Guests names the machines that have a NIC on a network.
func Guests(machines []v1alpha1.ProxmoxMachine, network client.ObjectKey) []string {
	var names []string
	for i := range machines {
		m := &machines[i]
		if m.Namespace == network.Namespace && slices.ContainsFunc(m.Spec.NICs, func(nic v1alpha1.NIC) bool { return nic.Network == network.Name }) {
			names = append(names, m.Name)
		}
	}
	return names
}

// InUse is the problem of a network that should go and still has guests.
func InUse(network *v1alpha1.ProxmoxNetwork, guests []string) error {
	return condition.Blocked("InUse", "%s keeps its VLAN while these guests are on it: %s; delete them, or move their pools to another network",
		network.Describe(), condition.List(guests))
}

// Vacated is a controller's handler for machines. When one goes, or retires and loses its NICs, it asks for what affected
// says of each of its networks.
func Vacated(reader client.Reader, affected func(*v1alpha1.ProxmoxNetwork) client.ObjectKey) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	nics := func(machine client.Object) []v1alpha1.NIC { return machine.(*v1alpha1.ProxmoxMachine).Spec.NICs }
	left := func(ctx context.Context, machine client.Object, q queue) {
		for _, nic := range nics(machine) {
			network := &v1alpha1.ProxmoxNetwork{}
			if reader.Get(ctx, client.ObjectKey{Namespace: machine.GetNamespace(), Name: nic.Network}, network) == nil && affected(network).Name != "" {
				q.Add(ctrl.Request{NamespacedName: affected(network)})
			}
		}
	}
	return handler.Funcs{
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { left(ctx, e.Object, q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			if len(nics(e.ObjectNew)) < len(nics(e.ObjectOld)) {
				left(ctx, e.ObjectOld, q)
			}
		},
	}
}
