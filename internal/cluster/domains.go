package cluster

import (
	"cmp"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/schedule"
)

const (
	// maxDomains is the most that a Cluster's status holds.
	maxDomains           = 100
	invalidDomainsReason = "InvalidFailureDomains"
)

func namedHosts(spec v1alpha1.ProxmoxClusterSpec) []string {
	hosts := slices.Clone(spec.Hosts)
	for _, group := range spec.FailureDomains.Groups {
		hosts = append(hosts, group.Hosts...)
	}
	return hosts
}

// failureDomains lists a cluster's domains by name. An outage or a drain removes none. It only closes a domain to new
// control-plane machines, so that a replacement is not sent to the host that has just failed; that replaces no machine.
func failureDomains(spec v1alpha1.ProxmoxClusterSpec, granted []string, seen []v1alpha1.SiteHost) ([]clusterv1.FailureDomain, error) {
	groups := slices.Clone(spec.FailureDomains.Groups)
	if spec.FailureDomains.PerHost {
		for _, host := range usableHosts(spec.Hosts, granted, seen) {
			groups = append(groups, v1alpha1.HostGroup{Name: host, Hosts: []string{host}})
		}
	}
	if len(groups) > maxDomains {
		return nil, condition.Blocked(invalidDomainsReason, "Cluster API takes at most %d failure domains, and there are %d hosts; narrow spec.hosts, or use groups", maxDomains, len(groups))
	}
	slices.SortFunc(groups, func(a, b v1alpha1.HostGroup) int { return cmp.Compare(a.Name, b.Name) })
	if err := checkGroups(groups, spec.Hosts); err != nil {
		return nil, err
	}

	open := func(group v1alpha1.HostGroup) bool {
		return !group.WorkersOnly && slices.ContainsFunc(seen, func(host v1alpha1.SiteHost) bool {
			return host.Online && !host.Closed && slices.Contains(group.Hosts, host.Name) && schedule.Allows(spec.Hosts, host.Name)
		})
	}
	// With none open, Cluster API would make control-plane machines that belong to no domain.
	anyOpen := slices.ContainsFunc(groups, open)
	var domains []clusterv1.FailureDomain
	for _, group := range groups {
		domains = append(domains, clusterv1.FailureDomain{Name: group.Name, ControlPlane: new(open(group) || !anyOpen && !group.WorkersOnly)})
	}
	return domains, nil
}

// usableHosts returns the narrowest list that is given.
func usableHosts(own, granted []string, seen []v1alpha1.SiteHost) []string {
	for _, hosts := range [][]string{own, granted} {
		if len(hosts) > 0 {
			return slices.Compact(slices.Sorted(slices.Values(hosts)))
		}
	}
	var hosts []string
	for _, host := range seen {
		hosts = append(hosts, host.Name)
	}
	return hosts
}

func checkGroups(groups []v1alpha1.HostGroup, own []string) error {
	groupOf := map[string]string{}
	for _, group := range groups {
		for _, host := range group.Hosts {
			if other, taken := groupOf[host]; taken {
				return condition.Blocked(invalidDomainsReason, "host %s is in the failure domains %s and %s; keep it in one", host, other, group.Name)
			}
			groupOf[host] = group.Name
		}
		if !slices.ContainsFunc(group.Hosts, func(host string) bool { return schedule.Allows(own, host) }) {
			return condition.Blocked(invalidDomainsReason, "failure domain %s has none of the hosts in spec.hosts; add one there, or remove the group", group.Name)
		}
	}
	return nil
}
