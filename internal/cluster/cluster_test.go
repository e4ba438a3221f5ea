package cluster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"moorage.dev/moorage/api/v1alpha1"
)

func TestFailureDomains(t *testing.T) {
	type spec = v1alpha1.ProxmoxClusterSpec
	perHost := v1alpha1.FailureDomains{PerHost: true}
	racks := v1alpha1.FailureDomains{Groups: []v1alpha1.HostGroup{
		{Name: "right", Hosts: []string{"c"}}, {Name: "left", Hosts: []string{"a", "b"}}, {Name: "gpu", Hosts: []string{"d"}, WorkersOnly: true},
	}}
	var many []string
	for i := range maxDomains + 1 {
		many = append(many, fmt.Sprint("h", i))
	}
	for name, c := range map[string]struct {
		spec    spec
		granted []string
		// down has a letter for each host that is offline. In want, a star marks a domain for control planes.
		down, want, problem string
	}{
		"none":                  {},
		"the site's hosts":      {spec: spec{FailureDomains: perHost}, want: "a* b* c* d*"},
		"the tenant's":          {spec: spec{FailureDomains: perHost}, granted: []string{"c", "a"}, want: "a* c*"},
		"the cluster's":         {spec: spec{FailureDomains: perHost, Hosts: []string{"b", "b"}}, granted: []string{"a", "b"}, want: "b*"},
		"a host is down":        {spec: spec{FailureDomains: perHost}, down: "b", want: "a* b c* d*"},
		"all are down":          {spec: spec{FailureDomains: racks}, down: "abc", want: "gpu left* right*"},
		"half a group is down":  {spec: spec{FailureDomains: racks}, down: "a", want: "gpu left* right*"},
		"its usable half":       {spec: spec{FailureDomains: racks, Hosts: []string{"a", "c", "d"}}, down: "a", want: "gpu left right*"},
		"a group without hosts": {spec: spec{FailureDomains: racks, Hosts: []string{"a", "d"}}, problem: "failure domain right has none"},
		"too many":              {spec: spec{FailureDomains: perHost, Hosts: many}, problem: "at most 100"},
		"a host in two groups": {
			spec:    spec{FailureDomains: v1alpha1.FailureDomains{Groups: []v1alpha1.HostGroup{{Name: "x", Hosts: []string{"a"}}, {Name: "y", Hosts: []string{"a"}}}}},
			problem: "host a is in the failure domains x and y",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var seen []v1alpha1.SiteHost
			for host := range strings.SplitSeq("abcd", "") {
				seen = append(seen, v1alpha1.SiteHost{Name: host, Online: !strings.Contains(c.down, host)})
			}
			domains, err := failureDomains(c.spec, c.granted, seen)
			if c.problem != "" {
				assert.ErrorContains(t, err, c.problem)
				return
			}
			assert.NoError(t, err)
			var got []string
			for _, domain := range domains {
				got = append(got, domain.Name+map[bool]string{true: "*"}[*domain.ControlPlane])
			}
			assert.Equal(t, c.want, strings.Join(got, " "))
		})
	}
}

func TestCapacity(t *testing.T) {
	gpu := v1alpha1.Device{Mapping: "a100", Resource: "nvidia.com/gpu"}
	got := map[corev1.ResourceName]string{}
	for name, quantity := range capacity(v1alpha1.MachineConfig{
		Cores: 8, MemoryMiB: 16384, DiskSize: new(resource.MustParse("40Gi")), Devices: []v1alpha1.Device{gpu, {Mapping: "nic"}, gpu},
	}) {
		got[name] = quantity.String()
	}
	assert.Equal(t, map[corev1.ResourceName]string{"cpu": "8", "memory": "16Gi", "ephemeral-storage": "40Gi", "nvidia.com/gpu": "2"}, got)
}
