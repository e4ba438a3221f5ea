package volume

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// References asks a cluster's own API for the handles that its objects name, each with whether one of them retains it.
// It gives up within seconds, and returns what it has read beside an error.
type References func(ctx context.Context, reader client.Reader, cluster client.ObjectKey) (map[string]bool, error)

// answer is what References gave for one cluster.
type answer struct {
	handles map[string]bool
	err     error
}

// AskClusters finds the detached disks that nothing in their clusters names. One that does not answer keeps all of its own.
func (s *Survey) AskClusters(ctx context.Context, reader client.Reader, references References) {
	s.answers = map[string]answer{}
	for _, e := range s.entries {
		cluster := e.Ledger().Cluster
		if _, asked := s.answers[cluster]; !asked && cluster != "" && AttachmentOf(e) == nil {
			handles, err := references(ctx, reader, client.ObjectKey{Namespace: e.GetNamespace(), Name: cluster})
			s.answers[cluster] = answer{handles, err}
		}
	}
}

func (s *Survey) unreferenced(e Entry) bool {
	a, asked := s.answers[e.Ledger().Cluster]
	_, named := a.handles[e.GetName()]
	return asked && a.err == nil && !named && s.unchanged[e] && AttachmentOf(e) == nil && e.GetDeletionTimestamp().IsZero()
}
