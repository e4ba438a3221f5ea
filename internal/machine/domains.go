package machine

import (
	"slices"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// domainOf names a host's failure domain, if it is in one.
func domainOf(domains v1alpha1.FailureDomains, host string) string {
	if domains.PerHost {
		return host
	}
	for _, group := range domains.Groups {
		if slices.Contains(group.Hosts, host) {
			return group.Name
		}
	}
	return ""
}

// domainHosts returns the hosts of the failure domain that Cluster API chose for the machine, or nil if it chose none.
// Where the cluster has no groups, a domain is a host.
func (p *pass) domainHosts(infra *v1alpha1.ProxmoxCluster, hosts []string) ([]string, error) {
	if p.owner == nil || p.owner.Spec.FailureDomain == "" {
		return nil, nil
	}
	asked, groups := p.owner.Spec.FailureDomain, infra.Spec.FailureDomains.Groups
	if len(groups) == 0 && slices.Contains(hosts, asked) {
		return []string{asked}, nil
	}
	var known []string
	for _, group := range groups {
		if group.Name == asked {
			return group.Hosts, nil
		}
		known = append(known, group.Name)
	}
	return nil, condition.Blocked("UnknownFailureDomain", "ProxmoxCluster %s has no failure domain %s, only: %s; add it to spec.failureDomains, or choose one of those",
		infra.Name, asked, condition.List(firstSet(known, hosts)))
}
