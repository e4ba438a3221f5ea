package cloud

import (
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const workersPerCluster = 4

// shares keeps a cluster whose API server stalls from holding every worker.
type shares struct {
	mu    sync.Mutex
	taken map[client.ObjectKey]int
}

func (s *shares) take(cluster client.ObjectKey) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken[cluster] == workersPerCluster {
		return false
	}
	if s.taken == nil {
		s.taken = map[client.ObjectKey]int{}
	}
	s.taken[cluster]++
	return true
}

func (s *shares) give(cluster client.ObjectKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken[cluster]--; s.taken[cluster] == 0 {
		delete(s.taken, cluster)
	}
}
