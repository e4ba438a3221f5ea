package convert

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"moorage.dev/moorage/internal/csi"
)

const storageGroup = "storage.k8s.io"

// convertStorage converts proxmox-csi's objects, which belong in a workload cluster.
func (c *converter) convertStorage(o *object) {
	top := o.top()
	switch {
	case o.is(storageGroup, "StorageClass") && top.peek("provisioner").value() == PeerDriver:
		top.peek("provisioner").replace(csi.DriverName)
		top.peek("provisioner").note("a class's provisioner cannot change; in the workload cluster, delete the old class and apply this one")
		c.classParameters(top.peek("parameters"))
		for _, term := range top.peek("allowedTopologies").items() {
			for _, expression := range term.peek("matchLabelExpressions").items() {
				renameTopology(expression.peek("key"))
			}
		}
		o.forgetServer()
	case o.is("snapshot."+storageGroup, "VolumeSnapshotClass") && top.peek("driver").value() == PeerDriver:
		top.peek("driver").replace(csi.DriverName)
		top.peek("parameters").drop("a snapshot is made beside its volume")
		removeChildren(o.root, "parameters")
		o.forgetServer()
	case o.is(storageGroup, "VolumeAttributesClass") && top.peek("driverName").value() == PeerDriver:
		o.omitted = true
		top.drop("Moorage has no VolumeAttributesClasses; make a StorageClass with these limits")
	case o.is("", "PersistentVolume") && top.peek("spec", "csi", "driver").value() == PeerDriver:
		top.peek("spec", "csi").note("left as it is: its disk must change hands, which `moorage adopt volumes` does")
	}
}

func renameTopology(key field) {
	switch key.value() {
	case "topology.proxmox.sinextra.dev/region":
		key.replace(csi.RegionKey)
	case "topology.proxmox.sinextra.dev/zone", "topology.proxmox.sinextra.dev/node":
		key.replace(csi.ZoneKey)
	}
}

func (c *converter) classParameters(parameters field) {
	if !parameters.set() {
		return
	}
	var entries []entry
	for _, p := range parameters.children() {
		if !strings.HasPrefix(p.key, "csi.storage.k8s.io/") {
			continue
		}
		switch parameters.get(p.key); {
		case strings.HasSuffix(p.key, "node-stage-secret-name"):
			p.drop("Moorage does not encrypt, so this class's new volumes are NOT ENCRYPTED; encrypt the storage itself")
		case strings.Contains(p.key, "-secret-"):
			p.drop("Moorage's volumes take no Secret")
		default:
			entries = append(entries, entry{p.key, p.text()})
		}
	}
	for key, reason := range map[string]string{
		"storageFormat": "volumes are raw", "aio": "volumes have Proxmox's default", "iothread": "volumes share their worker's controller",
		"backup": "a worker's backup leaves its volumes out", "blockSize": "file systems have their defaults", "inodeSize": "file systems have their defaults",
		"replicate": "volumes are not replicated", "replicateZones": "volumes are not replicated", "replicateSchedule": "volumes are not replicated",
	} {
		parameters.get(key).drop(reason)
	}
	storage, iops, speed := parameters.get("storage"), parameters.get("diskIOPS"), parameters.get("diskMBps")
	c.classStorages = append(c.classStorages, storage.text())
	if !slices.ContainsFunc(c.objects, (*object).isPeer) && storage.set() {
		storage.note("the cluster's ProxmoxTenant must have this storage")
	}
	converted := mapping(append(entries,
		entry{csi.StorageParameter, storage.text()}, entry{csi.CacheParameter, parameters.get("cache").text()}, entry{csi.SSDParameter, quotedFlag(parameters.get("ssd"))},
		entry{csi.ReadIOPSParameter, iops.text()}, entry{csi.WriteIOPSParameter, iops.text()},
		entry{csi.ReadMBpsParameter, speed.text()}, entry{csi.WriteMBpsParameter, speed.text()},
	)...)
	parameters.o.listUnknown()
	if converted == nil {
		removeChildren(parameters.o.root, "parameters")
		return
	}
	placeComments(inSourceOrder(converted), takeComments(parameters.node))
	setChild(parameters.o.root, "parameters", converted)
}

func quotedFlag(f field) *yaml.Node {
	node := f.text()
	if node == nil || f.variable() {
		return node
	}
	value, err := strconv.ParseBool(node.Value)
	if err != nil {
		f.fail(`must be "true" or "false"`)
	}
	return f.at(text(strconv.FormatBool(value)))
}
