package machine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func TestADrainTakesOneMachineOfAPoolAtATime(t *testing.T) {
	set := &clusterv1.MachineSet{ObjectMeta: metav1.ObjectMeta{Name: "pool", UID: "pool"}, Spec: clusterv1.MachineSetSpec{Replicas: new(int32(2))}}
	member := func(name string, edits ...func(*clusterv1.Machine)) clusterv1.Machine {
		m := clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), OwnerReferences: []metav1.OwnerReference{{UID: set.UID, Controller: new(true)}}}}
		m.Status.Conditions = []metav1.Condition{{Type: clusterv1.MachineNodeReadyCondition, Status: metav1.ConditionTrue}}
		for _, edit := range edits {
			edit(&m)
		}
		return m
	}
	deleted := func(m *clusterv1.Machine) { m.DeletionTimestamp = new(metav1.Now()) }
	unready := func(m *clusterv1.Machine) { m.Status.Conditions[0].Status = metav1.ConditionFalse }
	rolling := func(m *clusterv1.Machine) { m.OwnerReferences[0].UID = "older" }
	drained := func(m *clusterv1.Machine) {
		m.Annotations = map[string]string{clusterv1.MachineSkipRemediationAnnotation: skipForMaintenance}
	}
	for name, c := range map[string]struct {
		others []clusterv1.Machine
		waits  string
	}{
		"the pool is whole":             {others: []clusterv1.Machine{member("b")}},
		"another is down on the host":   {others: []clusterv1.Machine{member("b", drained, unready)}},
		"another is being replaced":     {[]clusterv1.Machine{member("b", drained, deleted)}, "Machine b has gone"},
		"its successor is not made":     {nil, "MachineSet pool has all its machines"},
		"its successor is not Ready":    {[]clusterv1.Machine{member("b", unready)}, "Machine b is Ready"},
		"a rollout is removing another": {[]clusterv1.Machine{member("b"), member("c", rolling, deleted)}, "Machine c has gone"},
	} {
		leaving := member("a", drained)
		if err := poolCanSpare(&leaving, set, append(c.others, leaving)); c.waits == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.waits, name)
		}
	}
}
