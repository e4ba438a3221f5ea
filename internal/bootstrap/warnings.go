package bootstrap

import "fmt"

const outage = "the management API and every tenant's Kubernetes API stop. Tenants' pods on other hosts keep running, but nothing can be changed, rescheduled or repaired"

// Warnings says what the cluster will lack, and what the failure of a host will cost.
func (p *Plan) Warnings() []string {
	if p.inside || p.site.HandedOver() {
		return nil
	}
	var warnings []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			warnings = append(warnings, fmt.Sprintf(format, args...))
		}
	}
	single := *p.Spec.Replicas == 1
	add(single, "the cluster has one VM. While its host is down, %s.", outage)
	add(!single && len(p.hosts) == 1, "all three VMs will be on %s. While that is down, %s.", p.hosts[0], outage)
	add(!single && len(p.hosts) == 2, "with two hosts, one runs two of the three VMs. While that one is down, etcd has no majority: %s. "+
		"Only a third host makes the cluster survive the failure of any one.", outage)
	add(!single && len(p.hosts) > 1 && len(p.endpoints()) == 1,
		"the VMs reach Proxmox at one endpoint, so while that host is down Moorage can make and repair nothing; add the others to spec.endpoints of ProxmoxSite %s.", p.site.Name)
	add(len(p.site.Status.Hosts) == 2, "Proxmox with two hosts loses its quorum when either fails, and then starts and changes no VM; give it a QDevice unless it has one.")
	add(p.Spec.Volumes.class() == "local" && (single || len(p.hosts) < 3) && !p.site.Spec.Addons.Skip,
		"volumes are on the VMs' own disks, so losing the disks of that host loses the state of tenants' clusters; back them up, or choose ceph or linstor.")
	add(p.site.Spec.Addons.Skip, "ProxmoxSite %s skips add-ons, so the cluster gets no pod network, no volumes, no Kamaji and none of Cluster API's controllers.", p.site.Name)
	add(!p.site.Spec.Addons.Skip && len(p.network.LoadBalancerAddresses) == 0,
		"network %s of tenant %s has no loadBalancerAddresses, so tenants' control planes get no address until you give the cluster a load balancer.", p.network.Name, p.tenant.Name)
	return warnings
}

// Crowding names the host that the cluster cannot do without, once its three VMs are placed. It is empty if there is none.
func (p *Plan) Crowding() string {
	count := map[string]int{}
	for _, machine := range p.machines {
		if placement := machine.Spec.Placement; placement != nil {
			if count[placement.Host]++; count[placement.Host] == 2 {
				return fmt.Sprintf("the cluster stops while host %s is down, because most of its VMs are there.", placement.Host)
			}
		}
	}
	return ""
}
