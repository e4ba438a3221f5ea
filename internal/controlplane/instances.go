package controlplane

import (
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// instances holds those that run, by the name of their LocalControlPlane.
type instances struct {
	mu     sync.Mutex
	byName map[types.NamespacedName]*instance
}

func (s *instances) get(key types.NamespacedName) *instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byName[key]
}

func (s *instances) put(key types.NamespacedName, running *instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName == nil {
		s.byName = map[types.NamespacedName]*instance{}
	}
	s.byName[key] = running
}

func (s *instances) remove(key types.NamespacedName) *instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	running := s.byName[key]
	delete(s.byName, key)
	return running
}

func (s *instances) all() map[types.NamespacedName]*instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.byName)
}

func (s *instances) serving(cluster types.NamespacedName) map[types.NamespacedName]*instance {
	found := s.all()
	maps.DeleteFunc(found, func(_ types.NamespacedName, running *instance) bool { return running.cluster != cluster })
	return found
}
