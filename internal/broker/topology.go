package broker

import (
	"context"
	"maps"
	"slices"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/csi"
)

// requirement says where to make a claim's disk: on the host of the Node that the scheduler chose, or else on one
// that the class allows. Nil leaves the choice to the service.
func (s *session) requirement(ctx context.Context, claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) (*spec.TopologyRequirement, error) {
	name := claim.Annotations[selectedNodeAnnotation]
	if name == "" {
		return allowedBy(class), nil
	}
	node := &corev1.Node{}
	switch err := s.cache.Get(ctx, client.ObjectKey{Name: name}, node); {
	case apierrors.IsNotFound(err):
		return nil, status.Errorf(codes.ResourceExhausted, "Node %s, which was chosen for the claim's pod, is gone", name)
	case err != nil:
		return nil, err
	case node.Labels[csi.ZoneKey] == "" || node.Labels[csi.RegionKey] == "":
		return nil, waitFor(nodes.of(node), "Node %s has no region and zone labels; it gets them once it is known as one of this cluster's machines", name)
	}
	here := []*spec.Topology{{Segments: map[string]string{csi.RegionKey: node.Labels[csi.RegionKey], csi.ZoneKey: node.Labels[csi.ZoneKey]}}}
	if host := node.Labels[v1alpha1.HostLabel]; host != "" {
		here[0].Segments[v1alpha1.HostLabel] = host
	}
	return &spec.TopologyRequirement{Requisite: here, Preferred: here}, nil
}

// allowedBy reads only zones, since a tenant has one region.
func allowedBy(class *storagev1.StorageClass) *spec.TopologyRequirement {
	var allowed []*spec.Topology
	for _, term := range class.AllowedTopologies {
		i := slices.IndexFunc(term.MatchLabelExpressions, func(e corev1.TopologySelectorLabelRequirement) bool { return e.Key == csi.ZoneKey })
		if i < 0 {
			return nil
		}
		for _, zone := range term.MatchLabelExpressions[i].Values {
			allowed = append(allowed, &spec.Topology{Segments: map[string]string{csi.ZoneKey: zone}})
		}
	}
	if allowed == nil {
		return nil
	}
	return &spec.TopologyRequirement{Requisite: allowed}
}

func affinity(accessible []*spec.Topology) *corev1.VolumeNodeAffinity {
	if len(accessible) == 0 {
		return nil
	}
	selector := &corev1.NodeSelector{}
	for _, topology := range accessible {
		var term corev1.NodeSelectorTerm
		for _, key := range slices.Sorted(maps.Keys(topology.GetSegments())) {
			term.MatchExpressions = append(term.MatchExpressions,
				corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{topology.GetSegments()[key]}})
		}
		selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, term)
	}
	return &corev1.VolumeNodeAffinity{Required: selector}
}
