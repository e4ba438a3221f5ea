package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/stamp"
)

var (
	uuidPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	// The two forms of a provider ID.
	byUUID = regexp.MustCompile(`^proxmox://([0-9a-fA-F-]{36})$`)
	byVMID = regexp.MustCompile(`^proxmox://[^/]*/(\d+)$`)
)

// names reports whether a provider ID, in either form, names this VM.
func names(providerID string, vmid int, uuid string) bool {
	if match := byUUID.FindStringSubmatch(providerID); match != nil {
		return strings.EqualFold(match[1], uuid)
	}
	match := byVMID.FindStringSubmatch(providerID)
	return match != nil && match[1] == strconv.Itoa(vmid)
}

// locate reads the VM that bears the VMID of an old machine.
func (p *clusterPlanner) locate(ctx context.Context, a *arrival) error {
	capmox, _, _ := unstructured.NestedInt64(a.old.Object, "spec", "virtualMachineID")
	cappx, _, _ := unstructured.NestedInt64(a.old.Object, "spec", "vmID")
	vmid := int(cmp.Or(capmox, cappx))
	listed, found := p.inventory.Guests[vmid]
	switch {
	case !found || listed.Container:
		return fmt.Errorf("site %s has no VM %d; check that the tenant is on the right site, or delete the Machine", p.grant.Site.Object.Name, vmid)
	case !p.inventory.Hosts[listed.Host].Online:
		return fmt.Errorf("host %s of VM %d is offline; bring it back", listed.Host, vmid)
	}
	a.vm, a.pool = proxmox.VM{Host: listed.Host, ID: vmid}, listed.Pool
	var err error
	if a.config, _, err = p.grant.Site.Auditor.Pending(ctx, a.vm); err != nil {
		return err
	}
	a.uuid = a.config.UUID()
	a.running, err = p.grant.Site.Auditor.Running(ctx, a.vm)
	return err
}

// prove requires the VM's name and UUID to be the old machine's too, since a VMID may have been reused.
func (p *clusterPlanner) prove(a *arrival) error {
	providerID := textAt(a.old, "spec", "providerID")
	if err := a.check(a.config); err != nil {
		return err
	}
	if !uuidPattern.MatchString(a.uuid) || !names(providerID, a.vm.ID, a.uuid) {
		return fmt.Errorf("VM %d has the UUID %q, so it is not the one of provider ID %s", a.vm.ID, a.uuid, providerID)
	}
	for _, identity := range []string{"VMID " + strconv.Itoa(a.vm.ID), "UUID " + a.uuid} {
		if other := p.claimed[identity]; other != "" {
			return fmt.Errorf("machine %s has the %s too", other, identity)
		}
		p.claimed[identity] = a.owner.Name
	}
	for i := range p.nodes {
		node := &p.nodes[i]
		sameID, sameUUID := names(node.Spec.ProviderID, a.vm.ID, a.uuid), strings.EqualFold(node.Status.NodeInfo.SystemUUID, a.uuid)
		switch {
		case !sameID && !sameUUID:
			continue
		case a.node != nil:
			return fmt.Errorf("the Nodes %s and %s both claim to be VM %d; delete the stale one", a.node.Name, node.Name, a.vm.ID)
		case !sameID && node.Spec.ProviderID != "":
			return fmt.Errorf("its Node %s has the provider ID %s, which does not name VM %d", node.Name, node.Spec.ProviderID, a.vm.ID)
		case !sameUUID && byVMID.MatchString(node.Spec.ProviderID):
			return fmt.Errorf("its Node %s reports another UUID than that of VM %d", node.Name, a.vm.ID)
		}
		a.node = node
	}
	if a.node == nil && !byUUID.MatchString(providerID) {
		return errors.New("neither its provider ID nor a Node gives a UUID, so nothing proves which VM it is")
	}
	return nil
}

// check is made when planning, and again before each change to the VM.
func (a *arrival) check(config proxmox.Config) error {
	switch description := config["description"]; {
	case config["name"] != a.old.GetName():
		return fmt.Errorf("VM %d is named %q; if it is this machine's all the same, rename it to %s", a.vm.ID, config["name"], a.old.GetName())
	case config.UUID() != a.uuid:
		return fmt.Errorf("VM %d has another UUID than it had, or a pending change of it", a.vm.ID)
	case config["template"] == "1":
		return fmt.Errorf("VM %d is a template", a.vm.ID)
	case config["lock"] != "":
		return fmt.Errorf("VM %d is locked (%s); wait for its task", a.vm.ID, config["lock"])
	case stamp.Installation(description) != "" && !a.stamp.In(description):
		return fmt.Errorf("VM %d bears the stamp of another machine or installation of Moorage; if that is a leftover, remove the line from its notes", a.vm.ID)
	}
	return nil
}

// checkLabels keeps volumes and pods from being stranded by the labels that Moorage's cloud controller will set.
func (p *clusterPlanner) checkLabels(a *arrival) error {
	if a.node == nil {
		p.warn("Machine %s has no Node", a.owner.Name)
		return nil
	}
	if region := a.node.Labels[corev1.LabelTopologyRegion]; region != "" && region != p.grant.Site.Region() {
		return fmt.Errorf("its Node is in region %s, and would be moved to %s; set spec.region of ProxmoxSite %s to %[1]s", region, p.grant.Site.Region(), p.grant.Site.Object.Name)
	}
	if zone, next := a.node.Labels[corev1.LabelTopologyZone], cmp.Or(a.owner.Spec.FailureDomain, a.vm.Host); zone != "" && zone != next {
		p.warn("the zone of Node %s changes from %s to %s, unless the ProxmoxCluster has a failure domain of the old name", a.node.Name, zone, next)
	}
	return nil
}
