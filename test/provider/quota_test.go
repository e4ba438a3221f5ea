package provider

import (
	"fmt"
	"net/http"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/machine"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
)

var quotas = []scenario{
	{name: "a quota holds under concurrent requests", run: concurrentQuota},
	{name: "an edit after the clone is held to the quota", run: editAfterClone},
}

func concurrentQuota(s *scene) {
	tenant := s.Tenant(shared)
	tenant.Spec.Quota.Cores = new(int32(7))
	s.upWith(s.Site(), tenant, s.Image(shared))
	// All wait for one event, and are then decided on at once.
	cluster := &clusterv1.Cluster{ObjectMeta: s.Named("main")}
	s.Edit(cluster, func() { cluster.Spec.Paused = new(true) })
	var all []*v1alpha1.ProxmoxMachine
	for i := range 8 {
		all = append(all, s.ask(fmt.Sprint("m", i)))
	}
	s.Edit(cluster, func() { cluster.Spec.Paused = new(false) })
	var admitted, refused []*v1alpha1.ProxmoxMachine
	testkit.Eventually(s.T, func() error {
		admitted, refused = nil, nil
		for _, m := range all {
			switch err := s.Ready(m); {
			case err == nil:
				admitted = append(admitted, m)
			case condition.Of(m).Reason == "QuotaExceeded":
				refused = append(refused, m)
			default:
				return err
			}
		}
		return nil
	})
	require.Len(s.T, admitted, 3)
	assert.Len(s.T, s.Calls("/clone"), 3)
	for _, m := range refused[1:] {
		s.Delete(m)
		s.AwaitGone(m)
	}

	// An edit changes no VM, so it frees nothing.
	s.Edit(admitted[0], func() { admitted[0].Spec.Cores = 1 })
	assert.Equal(s.T, machine.Usage{Guests: 3, Cores: 6, MemoryBytes: 12 << 30, DiskBytes: 6 << 30}, s.usage())
	s.Edit(tenant, func() {
		tenant.Spec.Quota = v1alpha1.TenantQuota{Guests: new(int32(3)), Cores: new(int32(7)), Memory: new(resource.MustParse("15Gi")), Disk: new(resource.MustParse("7Gi"))}
	})
	s.Shows(refused[0], "QuotaExceeded", "guests: 1 asked for, with 3 of 3 in use", "cores: 2 asked for, with 6 of 7 in use",
		"memory: 4Gi asked for, with 12Gi of 15Gi in use", "disk: 2Gi asked for, with 6Gi of 7Gi in use")
	s.Delete(admitted[0])
	s.runs(refused[0])
}

func editAfterClone(s *scene) {
	tenant := s.Tenant(shared)
	tenant.Spec.Quota.Cores, tenant.Spec.HighAvailability = new(int32(4)), true
	s.upWith(s.Site(), tenant, s.Image(shared))
	mend := s.Sim.Inject(sim.Fault{Path: "/upload$", Status: http.StatusInternalServerError})
	m := s.ask("worker")
	s.Shows(m, "ProxmoxError", "upload")
	s.Edit(m, func() { m.Spec.HighAvailability, m.Spec.AutoStart = true, nil })
	s.Shows(m, "InvalidMachine", "highAvailability was set after")
	s.Edit(m, func() { m.Spec.HighAvailability, m.Spec.Cores = false, 8 })
	s.Shows(m, "QuotaExceeded", "cores: 8 asked for")
	mend()
	s.Edit(m, func() { m.Spec.Cores = 4 })
	s.runs(m)
	assert.Equal(s.T, "4", s.vm(m).Config["cores"])
	assert.EqualValues(s.T, 4, m.Spec.Placement.Reserved.Cores)
}
