package convert

import (
	"cmp"

	"go.yaml.in/yaml/v3"
)

func (c *converter) capmoxCluster(cl *cluster, spec field) *yaml.Node {
	name := cl.object.name
	cl.hosts = spec.get("allowedNodes").texts()
	cl.zones[""] = &zone{ipv4: cl.ipConfig(name, spec.get("ipv4Config"), false), ipv6: cl.ipConfig(name, spec.get("ipv6Config"), true)}
	// capmox's guide has the second spelling.
	for _, z := range append(spec.get("zoneConfig").items(), spec.get("zoneConfigs").items()...) {
		zoneName := valueOf(z.get("zone").text())
		cl.zones[zoneName] = &zone{
			ipv4: cl.ipConfig(name+"-"+zoneName, z.get("ipv4Config"), false), ipv6: cl.ipConfig(name+"-"+zoneName, z.get("ipv6Config"), true),
			dnsServers: z.get("dnsServers").texts(),
		}
	}
	s := c.capmoxSite(spec.get("credentialsRef"))
	cl.tenant.useSite(s, spec.peek("credentialsRef"))
	s.overcommit(spec.get("schedulerHints").get("memoryAdjustment"))
	spec.get("externalManagedControlPlane").drop("an endpoint that is left out comes from the control-plane provider")
	spec.get("cloneSpec").drop("it only fed ClusterClass patches; put the values in the machine and bootstrap templates")
	return mapping(endpoint(spec), entry{"hosts", cl.hosts}, entry{"dnsServers", spec.get("dnsServers").texts()})
}

func endpoint(spec field) entry {
	f := spec.get("controlPlaneEndpoint")
	return entry{"controlPlaneEndpoint", f.at(mapping(entry{"host", f.get("host").text()}, entry{"port", f.get("port").positive()}))}
}

func (cl *cluster) ipConfig(name string, f field, ipv6 bool) *addressing {
	if !f.set() {
		return nil
	}
	a := readAddressing(name, f)
	a.ipv6, a.metric = ipv6, f.get("metric").positive()
	cl.tenant.offered = append(cl.tenant.offered, a)
	return a
}

func (m *machine) fromCapmox(spec field) *yaml.Node {
	for _, size := range []struct{ key, fallback string }{{"numCores", "2 cores"}, {"memoryMiB", "4096 MiB"}} {
		if !spec.peek(size.key).set() {
			spec.peek(size.key).note("left unset, a VM now gets %s and not the template's", size.fallback)
		}
	}
	spec.get("snapName").drop("Moorage clones templates, not their snapshots; make a template of the snapshot")
	spec.get("checks").drop("Moorage waits for neither the guest agent nor cloud-init")
	spec.get("metadataSettings").drop("Moorage's cloud controller sets the Node's provider ID")
	spec.get("virtualMachineID").drop("`moorage adopt` takes the VM over")
	m.tenant.usePool(spec.get("pool"))
	boot, vmids := spec.get("disks").get("bootVolume"), spec.get("vmIDRange")
	boot.get("disk").drop("Moorage grows the disk that the template boots from")

	entries := []entry{
		{"image", m.capmoxImage(spec)},
		{"fullClone", cmp.Or(spec.get("full").flag(), boolean(true))},
		{"storage", m.storage(spec.get("storage").text())},
		{"diskOptions", mapping(entry{"format", spec.get("format").text()})},
		{"memoryMiB", spec.get("memoryMiB").positive()},
		{"diskSize", suffixed(boot.get("sizeGb").positive(), "Gi")},
		{"hosts", m.capmoxHosts(spec)},
		{"vmids", vmids.at(m.vmids(vmids.get("start").number(), vmids.get("end").number()))},
		{"tags", spec.get("tags").texts()},
		{"description", spec.get("description").text()},
		{"providerID", m.providerID(spec.get("providerID"))},
	}
	entries = append(entries, m.processors(spec.get("numSockets"), spec.get("numCores"), 2)...)
	return mapping(append(entries, m.capmoxNetwork(spec.get("network"))...)...)
}

func (m *machine) capmoxImage(spec field) *yaml.Node {
	id, selector := spec.get("templateID"), spec.get("templateSelector")
	source, vmid := selector, "VMID"
	if id.set() {
		source, vmid = id, id.value()
	}
	if source.set() && !m.tenant.toldOfTemplate[vmid] {
		m.tenant.toldOfTemplate[vmid] = true
		source.advise([]string{"pveum pool modify moorage-templates --vms " + vmid + " --allow-move 1"},
			"a tenant clones only the templates in its site's template pool; on a host:")
	}
	if id.set() {
		selector.drop("templateID names the template")
		return mapping(entry{"vmid", id.number()})
	}
	tags := selector.get("matchTags").texts()
	match := selector.get("matchPolicy").choice(map[string]string{"exact": "Exact", "uniqueSubset": "Subset", "bestSubset": "Closest"},
		"exact is Exact, uniqueSubset is Subset, and bestSubset is Closest")
	return selector.at(mapping(entry{"tags", tags}, entry{"match", when(tags != nil, cmp.Or(match, text("Exact")))}))
}

func (m *machine) capmoxHosts(spec field) *yaml.Node {
	source, allowed, target := spec.get("sourceNode"), spec.get("allowedNodes"), spec.get("target")
	hosts := allowed.texts()
	switch {
	case target.text() != nil:
		allowed.drop("target names the host")
		allowed, hosts = target, sequence(target.text())
	case hosts == nil && m.cluster != nil && m.cluster.hosts == nil:
		// With no list anywhere, capmox stays on the template's host.
		return sequence(source.text())
	}
	source.drop("Moorage finds the template's host")
	return m.hosts(allowed, hosts)
}
