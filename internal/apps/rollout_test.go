package apps

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/scheme"
)

// A pool of one machine with two cores has a successor, which the quota has refused.
func TestRollWithinQuota(t *testing.T) {
	for name, c := range map[string]struct {
		pool             string
		quota, successor int32
		rival            bool
		maxUnavailable   int
		reason           string
	}{
		"full":                     {quota: 2, successor: 2, maxUnavailable: 1, reason: "RollingOut"},
		"larger, and fits instead": {quota: 3, successor: 3, maxUnavailable: 1, reason: "RollingOut"},
		"raised since":             {quota: 4, successor: 2, reason: "RollingOut"},
		"too large anyway":         {quota: 2, successor: 3, reason: "QuotaExceeded"},
		"lowered below its use":    {quota: 1, successor: 2, reason: "QuotaExceeded"},
		"another pool is waiting":  {quota: 2, successor: 2, rival: true, reason: "QuotaExceeded"},
		"the tenant forbids it":    {pool: "maxUnavailable: 0", quota: 2, successor: 2, reason: "QuotaExceeded"},
		"the tenant allows more":   {pool: "maxUnavailable: 2", quota: 2, successor: 2, maxUnavailable: 2, reason: "RollingOut"},
	} {
		t.Run(name, func(t *testing.T) {
			s := &poolState{pool: poolOf(t, "minReplicas: 1, instanceType: u1.large, "+c.pool), tenant: &v1alpha1.ProxmoxTenant{}}
			s.tenant.Name, s.tenant.Spec.Quota.Cores = s.pool.Namespace, &c.quota
			s.machines = &fleet{sets: map[string]revision{"old": {bootstrap: "old"}, "new": {bootstrap: "new"}}, vms: map[string]*v1alpha1.ProxmoxMachine{}}
			deployment, err := renderDeployment(s.pool, s.machines.sets["new"], onProxmox)
			require.NoError(t, err)
			objects := []client.Object{deployment.DeepCopy()}
			vm := func(name, deployment string, cores int32) *v1alpha1.ProxmoxMachine {
				vm := &v1alpha1.ProxmoxMachine{ObjectMeta: metav1.ObjectMeta{Namespace: s.pool.Namespace, Name: name, Labels: map[string]string{
					clusterv1.MachineDeploymentNameLabel: deployment, clusterv1.MachineSetNameLabel: name,
				}}}
				if vm.Spec.Cores = cores; name == "old" {
					vm.Spec.Placement = &v1alpha1.Placement{}
				} else {
					condition.Set(vm, v1alpha1.ReadyCondition, condition.Blocked("QuotaExceeded", "no room"))
				}
				objects = append(objects, vm)
				return vm
			}
			for name, cores := range map[string]int32{"old": 2, "new": c.successor} {
				s.machines.vms[name] = vm(name, deployment.Name, cores)
				s.machines.machines = append(s.machines.machines, clusterv1.Machine{
					ObjectMeta: s.machines.vms[name].ObjectMeta, Spec: clusterv1.MachineSpec{InfrastructureRef: reference("ProxmoxMachine", name)},
				})
			}
			if c.rival {
				other := deployment.DeepCopy()
				other.Name = "other"
				vm("rival", other.Name, 1)
				objects = append(objects, other)
			}

			r := &PoolReconciler{Client: fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(objects...).Build()}
			require.NoError(t, r.rollWithinQuota(t.Context(), s, deployment))
			assert.Equal(t, c.maxUnavailable, deployment.Spec.Rollout.Strategy.RollingUpdate.MaxUnavailable.IntValue())
			assert.Equal(t, c.reason, condition.From(s.machines.problem(deployment)).Reason)
		})
	}
}
