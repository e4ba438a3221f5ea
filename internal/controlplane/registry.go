package controlplane

import (
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// registry holds the running instances by the name of their LocalControlPlane.
type registry struct {
	mu        sync.Mutex
	instances map[types.NamespacedName]*instance
}

func (r *registry) get(key types.NamespacedName) *instance {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.instances[key]
}

func (r *registry) put(key types.NamespacedName, running *instance) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.instances == nil {
		r.instances = map[types.NamespacedName]*instance{}
	}
	r.instances[key] = running
}

func (r *registry) remove(key types.NamespacedName) *instance {
	r.mu.Lock()
	defer r.mu.Unlock()
	running := r.instances[key]
	delete(r.instances, key)
	return running
}

func (r *registry) all() map[types.NamespacedName]*instance {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.instances)
}

func (r *registry) serving(cluster types.NamespacedName) map[types.NamespacedName]*instance {
	found := r.all()
	maps.DeleteFunc(found, func(_ types.NamespacedName, running *instance) bool { return running.cluster != cluster })
	return found
}
