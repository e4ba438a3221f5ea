package bootstrap

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// startEtcd asks the oldest machine, which is the one that any earlier run asked, or else a member by now. Asking one
// that was made anew would start a second cluster.
func (p *Plan) startEtcd(ctx context.Context) error {
	first := p.nodes()[0]
	if err := p.await(ctx, func() error { return p.talosctl.bootstrap(ctx, p.Talosconfig(), first) }); err != nil {
		return err
	}
	// The others find the first through its API server, and that takes far less to ask.
	err := p.await(ctx, func() error {
		if err := p.target.List(ctx, &corev1.NamespaceList{}); err != nil {
			return fmt.Errorf("waiting for the API server at %s; see `talosctl --talosconfig %s dashboard`", p.config.Host, p.Talosconfig())
		}
		return nil
	})
	if err != nil {
		return err
	}
	return p.await(ctx, func() error {
		voters, err := p.talosctl.etcdVoters(ctx, p.Talosconfig(), first)
		if err == nil && voters < len(p.machines) {
			return fmt.Errorf("etcd has %d of %d members", voters, len(p.machines))
		}
		return err
	})
}

// awaitNodes does not wait for them to be Ready, which takes a pod network.
func (p *Plan) awaitNodes(ctx context.Context) error {
	return p.await(ctx, func() error {
		var nodes corev1.NodeList
		if err := p.target.List(ctx, &nodes, client.HasLabels{controlPlaneLabel}); err != nil {
			return err
		}
		if len(nodes.Items) < len(p.machines) {
			return fmt.Errorf("%d of %d Nodes have registered", len(nodes.Items), len(p.machines))
		}
		return nil
	})
}
