package convert

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"moorage.dev/moorage/internal/proxmox"
)

// CAPPX's defaults. Its cores and memory are Moorage's too.
const (
	defaultBridge = "vmbr0"
	cappxDiskSize = "50Gi"
)

// The annotations of CAPPX's scheduler.
const (
	vmidRangeAnnotation = "vmid.qemu-scheduler/range"
	vmidRegexAnnotation = "vmid.qemu-scheduler/regex"
	nodeRegexAnnotation = "node.qemu-scheduler/regex"
)

// cappxCluster and the functions below also read the fields of CAPPX's pull request 95.
func (c *converter) cappxCluster(cl *cluster, spec field) *yaml.Node {
	cl.hosts = spec.get("nodes").texts()
	cl.tenant.useSite(c.cappxSite(spec.get("serverRef")), spec.peek("serverRef"))
	cl.tenant.usePool(spec.get("resourcePool"))
	spec.get("storage").drop("Moorage uses no snippets")
	return mapping(endpoint(spec), entry{"hosts", cl.hosts},
		entry{"failureDomains", mapping(entry{"perHost", spec.get("failureDomain").get("nodeAsFailureDomain").flag()})})
}

func (m *machine) fromCAPPX(spec field) *yaml.Node {
	hardware, network := spec.get("hardware"), spec.get("network")
	m.tenant.usePool(spec.get("pool"))
	spec.get("failureDomain").drop("set it on the Machine or the MachineDeployment")
	for _, setting := range spec.get("cloudInit").get("user").children() {
		setting.drop("Moorage passes bootstrap data on as it is; move this into the bootstrap configuration, such as kubeadm's preKubeadmCommands, files and users")
	}
	storage := hardware.get("storage").text()
	if storage == nil {
		storage = spec.get("storage").text()
	} else {
		spec.get("storage").drop("hardware.storage names the storage")
	}
	hosts, from := sequence(spec.get("node").text()), spec.peek("node")
	if hosts == nil && m.object.kind == machineTemplateKind {
		from = m.object.top().get("spec").get("nodes")
		hosts = from.texts()
	}
	entries := []entry{
		{"image", m.cappxImage(spec.get("image"), storage)},
		{"storage", m.storage(storage)},
		{"hosts", m.hosts(from, hosts)},
		{"vmids", m.cappxVMIDs(spec)},
		{"providerID", m.providerID(spec.get("providerID"))},
		{"memoryMiB", hardware.get("memory").positive()},
		{"cpuType", hardware.get("cpuType").text()},
		{"cpuLimit", hardware.get("cpuLimit").positive()},
		{"firmware", hardware.get("bios").choice(map[string]string{"seabios": "BIOS", "ovmf": "UEFI"}, "seabios is BIOS, and ovmf is UEFI")},
		{"diskSize", diskSize(hardware.get("disk"))},
		{"nics", sequence(m.cappxNIC(hardware.get("networkDevice"), network))},
		{"dnsServers", words(network.get("nameServer"))},
		{"searchDomains", words(network.get("searchDomain"))},
	}
	return mapping(slices.Concat(entries, m.processors(hardware.get("sockets"), hardware.get("cpu"), 2), cappxOptions(spec.get("options")))...)
}

func cappxOptions(options field) []entry {
	for key, reason := range map[string]string{
		"hugePages": "only root@pam may set it", "keepHugePages": "only root@pam may set it", "lock": "only root@pam may set it",
		"arch": "a VM has its host's", "protection": "it would keep the machine from being deleted", "reboot": "a VM may always reboot",
		"template": "a machine is no template", "vcpus": "a VM starts with all of its cores", "vmGenerationID": "Proxmox makes one for each VM",
	} {
		options.get(key).drop(reason)
	}
	return []entry{
		{"numa", options.get("numa").flag()},
		{"balloonMiB", options.get("balloon").positive()},
		{"description", options.get("description").text()},
		{"tags", options.get("tags").texts()},
		{"startOnBoot", options.get("onBoot").flag()},
		{"options", mapping(
			entry{"osType", options.get("osType").text()}, entry{"acpi", options.get("acpi").flag()}, entry{"kvm", options.get("kvm").flag()},
			entry{"localTime", options.get("localTime").flag()}, entry{"tablet", options.get("tablet").flag()},
			entry{"timeDriftFix", options.get("timeDriftFix").flag()}, entry{"memoryShares", options.get("shares").positive()},
		)},
	}
}

// diskSize reads one of Proxmox's sizes, whose units are binary.
func diskSize(f field) *yaml.Node {
	node := f.text()
	if node == nil {
		return text(cappxDiskSize)
	}
	size, grows := strings.CutPrefix(node.Value, "+")
	if grows {
		f.note("this is now the disk's size, and not what it grows by; add the image's size")
	}
	node.Value = size
	switch _, err := proxmox.ParseSize(size); {
	case size != "" && strings.ContainsAny(size[len(size)-1:], "KMGT") && (err == nil || f.variable()):
		return suffixed(node, "i")
	case f.variable():
		f.note("the variable is kept, but its units change: write 50Gi for 50G")
	case err != nil:
		f.fail("must be a size, such as 50G")
	}
	return node
}

// words splits one of Proxmox's lists.
func words(f field) *yaml.Node {
	if f.variable() {
		f.note("the variable is kept as one entry of a list, so it must hold one value")
		return sequence(f.text())
	}
	var items []*yaml.Node
	for _, word := range proxmox.Text(valueOf(f.text())).List() {
		items = append(items, text(word))
	}
	return f.at(sequence(items...))
}

func (m *machine) cappxVMIDs(spec field) *yaml.Node {
	var ranges []*yaml.Node
	add := func(from field, first, last *yaml.Node) {
		switch {
		case first == nil:
		case len(ranges) == 0:
			ranges = append(ranges, m.vmids(first, last))
		case valueOf(ranges[0].Content[1]) != first.Value || valueOf(ranges[0].Content[3]) != valueOf(last):
			from.drop(m.object.kind + " " + m.object.name + " has another range already")
		}
	}
	if id := spec.get("vmID"); spec.peek("providerID").value() == "" {
		add(id, id.positive(), id.positive())
	} else {
		id.drop("`moorage adopt` takes the VM over")
	}
	annotated := []field{m.object.top().peek("metadata")}
	if m.object.kind == machineTemplateKind {
		ids := m.object.top().get("spec").get("vmIDs")
		add(ids, ids.get("start").positive(), ids.get("end").positive())
		annotated = append(annotated, m.object.top().peek("spec", "template", "metadata"))
	}
	for _, user := range m.usersOf(m.object) {
		annotated = append(annotated, user.top().peek("spec", "template", "metadata"), user.top().peek("spec", "machineTemplate", "metadata"))
	}
	for _, metadata := range annotated {
		metadata.peek("annotations", nodeRegexAnnotation).drop("it has no effect; list the hosts in the template's hosts")
		metadata.peek("annotations", vmidRegexAnnotation).drop("it has no effect; give the template's vmids a range")
		f := metadata.peek("annotations", vmidRangeAnnotation)
		if first, last, ok := strings.Cut(f.value(), "-"); ok && numeral(first) != nil && numeral(last) != nil {
			add(f, numeral(first), numeral(last))
		} else {
			f.drop("it has no effect, and is not of the form 100-150; give the template's vmids a range")
		}
	}
	return cmp.Or(ranges...)
}

// numeral is a number that was written as text, or nil.
func numeral(word string) *yaml.Node {
	if value, err := strconv.ParseInt(strings.TrimSpace(word), 10, 32); err == nil {
		return number(value)
	}
	return when(hasVariable(word), text(word))
}
