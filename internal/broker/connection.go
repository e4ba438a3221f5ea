package broker

import (
	"context"
	"crypto/rand"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A connection is a watcher that only takes the cache, which the ClusterCache hands it again after each reconnect.
// It is used by one cluster's reconciles alone.
type connection struct {
	name    string
	cache   cache.Cache
	session *session
}

func (c *connection) Name() string { return c.name }

func (c *connection) Object() client.Object { return nil }

func (c *connection) Watch(fresh cache.Cache) error {
	c.hangUp()
	c.cache = fresh
	return nil
}

func (c *connection) hangUp() {
	if c.session != nil {
		c.session.stop()
		c.session = nil
	}
}

// begin returns the session on the cluster's current connection.
func (r *Reconciler) begin(ctx context.Context, key client.ObjectKey) (*session, error) {
	r.mu.Lock()
	c := r.connections[key]
	if c == nil {
		c = &connection{name: controllerName + "-" + rand.Text()}
		r.connections[key] = c
	}
	r.mu.Unlock()
	if err := r.ClusterCache.Watch(ctx, key, c); err != nil {
		return nil, err
	}
	config, err := r.ClusterCache.GetRESTConfig(ctx, key)
	if err != nil {
		return nil, err
	}
	workload, err := r.ClusterCache.GetClient(ctx, key)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil { // Nobody would wait for the session any more.
		return nil, ctx.Err()
	}
	if c.session == nil {
		if c.session, err = r.newSession(ctx, key, config, workload.RESTMapper(), c.cache); err != nil {
			return nil, err
		}
		r.sessions.Go(c.session.queue.wait)
	}
	return c.session, nil
}

// end stops a cluster's session, if it has one.
func (r *Reconciler) end(key client.ObjectKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.connections[key]; c != nil {
		c.hangUp()
		delete(r.connections, key)
	}
}
