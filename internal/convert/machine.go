package convert

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// cluster is what a machine takes from its old ProxmoxCluster.
type cluster struct {
	object *object
	tenant *tenant
	hosts  *yaml.Node
	// zones has the cluster's own addresses under "".
	zones map[string]*zone
}

type zone struct {
	ipv4, ipv6 *addressing
	dnsServers *yaml.Node
}

// machine is the conversion of one machine or template. Its cluster is nil if that is not in the input.
type machine struct {
	*converter
	object  *object
	tenant  *tenant
	cluster *cluster
}

// clusterOf finds a machine's cluster by its metadata, by the objects that refer to it, or as the namespace's only one.
func (c *converter) clusterOf(o *object) *cluster {
	names := []string{o.owner}
	for _, user := range c.usersOf(o) {
		names = append(names, user.top().peek("spec", "clusterName").value())
		for _, owner := range c.objects {
			if ref := owner.top().peek("spec", "controlPlaneRef"); ref.peek("name").value() == user.name && ref.peek("kind").value() == user.kind {
				names = append(names, owner.name)
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	candidates := slices.DeleteFunc(slices.Clone(c.clusters), func(cl *cluster) bool { return cl.object.namespace() != o.namespace() })
	for _, name := range names {
		infra := name
		if owner := c.find("cluster.x-k8s.io", "Cluster", o.namespace(), name); owner != nil {
			infra = owner.top().peek("spec", "infrastructureRef", "name").value()
		}
		if i := slices.IndexFunc(candidates, func(cl *cluster) bool { return cl.object.name == infra || cl.object.owner == name }); i >= 0 {
			return candidates[i]
		}
	}
	if len(candidates) == 1 && (len(names) == 0 || candidates[0].object.kind == clusterTemplateKind) {
		return candidates[0]
	}
	return nil
}

// processors turns cores for each socket into Moorage's total.
func (m *machine) processors(sockets, cores field, defaultCores int64) []entry {
	total, count := cores.positive(), sockets.positive()
	each, literalCores := cores.integer()
	times, literalSockets := sockets.integer()
	if total == nil {
		each, literalCores = defaultCores, true
	}
	switch {
	case count == nil || times == 1:
	case literalCores && literalSockets:
		total = cores.at(number(each * times))
	default:
		cores.note("Moorage's cores is the total of all sockets, and a variable cannot be multiplied; set it to sockets times cores")
	}
	return []entry{{"sockets", count}, {"cores", total}}
}

// hosts notes a list that reaches beyond the cluster's, which it replaced and now only narrows.
func (m *machine) hosts(from field, hosts *yaml.Node) *yaml.Node {
	if hosts == nil || m.cluster == nil || m.cluster.hosts == nil || m.cluster.hosts.Kind != yaml.SequenceNode {
		return hosts
	}
	for _, host := range hosts.Content {
		if !slices.ContainsFunc(m.cluster.hosts.Content, func(allowed *yaml.Node) bool { return allowed.Value == host.Value }) {
			from.note("a machine's hosts only narrow the cluster's; add %s to those of ProxmoxCluster %s", host.Value, m.cluster.object.name)
		}
	}
	return hosts
}

func (m *machine) vmids(first, last *yaml.Node) *yaml.Node {
	if first == nil {
		return nil
	}
	last = cmp.Or(last, number(maxVMID))
	m.tenant.vmids = append(m.tenant.vmids, [2]*yaml.Node{first, last})
	return mapping(entry{"first", first}, entry{"last", last})
}

func (m *machine) storage(name *yaml.Node) *yaml.Node {
	m.tenant.storages = append(m.tenant.storages, name)
	return name
}

// providerID is kept on a machine, so that applying it makes no second VM.
func (m *machine) providerID(f field) *yaml.Node {
	if m.object.kind != machineKind {
		f.drop("a template has none")
		return nil
	}
	if f.text() != nil {
		f.note("this machine has a VM; do not apply it, and take the VM over with `moorage adopt`")
	}
	return f.text()
}

// mtu is nil for Proxmox's 1, which means the bridge's.
func mtu(f field) *yaml.Node {
	if value, _ := f.integer(); value == 1 {
		f.drop("1 meant the bridge's MTU; write that number as the network's mtu in the ProxmoxTenant")
		return nil
	}
	return f.positive()
}

func suffixed(node *yaml.Node, unit string) *yaml.Node {
	if node != nil {
		node.Tag, node.Value = "!!str", node.Value+unit
	}
	return node
}
