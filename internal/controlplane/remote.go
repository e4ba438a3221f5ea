package controlplane

import (
	"bytes"
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/pki"
)

// Remote lets machines join clusters whose control planes another provider runs, under a LocalControlPlane's rules.
type Remote struct {
	// Machines reads the management side.
	Machines client.Client

	mu        sync.Mutex
	approvers map[types.NamespacedName]*remoteApprover
	running   sync.WaitGroup
	stopped   bool
}

type remoteApprover struct {
	*approver
	config *rest.Config
	stop   context.CancelFunc
}

// Admit keeps the bootstrap token and its rights in the cluster, and approves its machines' certificates until Forget.
// The token lapses unless Admit is called again within 12 hours.
func (r *Remote) Admit(ctx context.Context, cluster types.NamespacedName, config *rest.Config, tenant client.Client, token string) error {
	approver, err := r.approverFor(ctx, cluster, config)
	if err != nil {
		return err
	}
	return admitWorkers(ctx, tenant, approver, pki.BootstrapToken(token), time.Now())
}

func (r *Remote) approverFor(ctx context.Context, cluster types.NamespacedName, config *rest.Config) (*approver, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped {
		return nil, context.Canceled
	}
	if old := r.approvers[cluster]; old != nil {
		if old.config.Host == config.Host && bytes.Equal(old.config.CertData, config.CertData) && old.config.BearerToken == config.BearerToken {
			return old.approver, nil
		}
		old.stop()
		delete(r.approvers, cluster)
	}
	config = rest.CopyConfig(config)
	config.Timeout = 0 // it would end each watch
	next, err := newApprover(config, r.Machines, cluster)
	if err != nil {
		return nil, err
	}
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	if r.approvers == nil {
		r.approvers = map[types.NamespacedName]*remoteApprover{}
	}
	r.approvers[cluster] = &remoteApprover{next, config, stop}
	r.running.Go(func() { next.run(watching) })
	return next, nil
}

// Reconsider looks again at a cluster's pending requests, after one of its machines has changed.
func (r *Remote) Reconsider(machine client.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if approver := r.approvers[clusterOf(machine)]; approver != nil {
		approver.reconsider()
	}
}

// Forget stops approving for a cluster.
func (r *Remote) Forget(cluster types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if approver := r.approvers[cluster]; approver != nil {
		approver.stop()
		delete(r.approvers, cluster)
	}
}

// Start waits for ctx to end, and then stops every approver.
func (r *Remote) Start(ctx context.Context) error {
	<-ctx.Done()
	r.mu.Lock()
	r.stopped = true
	for _, approver := range r.approvers {
		approver.stop()
	}
	r.mu.Unlock()
	r.running.Wait()
	return nil
}
