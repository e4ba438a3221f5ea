package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/convert"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/stamp"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/volume"
)

// peerWWN starts the WWN of every disk that proxmox-csi attaches: PVC-ID in hexadecimal.
const peerWWN = "0x5056432d4944"

// arrival is one VM on its way from the old provider to Moorage.
type arrival struct {
	owner *clusterv1.Machine
	old   *unstructured.Unstructured
	// node is nil if the VM has none.
	node *corev1.Node

	vm         proxmox.VM
	config     proxmox.Config
	pool, uuid string
	running    bool
	stamp      stamp.Stamp

	// machine has a UID once it exists.
	machine *v1alpha1.ProxmoxMachine
	leases  []*lease
}

// examine returns nil for a Machine that is Moorage's already.
func (p *clusterPlanner) examine(ctx context.Context, owner *clusterv1.Machine) (*arrival, error) {
	old, err := p.readOld(ctx, owner.Spec.InfrastructureRef, machineKind)
	switch {
	case old == nil:
		return nil, err
	case !ownedBy(old, owner):
		return nil, fmt.Errorf("it does not own the old ProxmoxMachine %s", old.GetName())
	case !owner.DeletionTimestamp.IsZero(), !ptr.Deref(owner.Status.Initialization.InfrastructureProvisioned, false), textAt(old, "status", "taskRef") != "":
		return nil, errors.New("the old provider is still making, changing or deleting its VM; resume the cluster until that is done, and pause it again")
	}
	a := &arrival{owner: owner, old: old}
	if err := p.locate(ctx, a); err != nil {
		return nil, err
	}
	a.stamp = p.grant.Site.Stamp(machineKind, owner.Namespace, old.GetName())
	a.stamp.ID, a.stamp.VMID = a.uuid, a.vm.ID
	if err := p.prove(a); err != nil {
		return nil, err
	}
	if err := p.checkLabels(a); err != nil {
		return nil, err
	}
	if err := p.describe(a); err != nil {
		return nil, err
	}
	existing := &v1alpha1.ProxmoxMachine{}
	switch found, err := exists(ctx, p.management, client.ObjectKeyFromObject(a.machine), existing); {
	case err != nil:
		return nil, err
	case found && !existing.DeletionTimestamp.IsZero():
		return nil, fmt.Errorf("ProxmoxMachine %s of group %s is being deleted, which destroys its VM once the cluster resumes; to keep the VM, remove that object's finalizer first",
			existing.Name, v1alpha1.GroupVersion.Group)
	case found && existing.Spec.Placement == nil:
		return nil, fmt.Errorf("a ProxmoxMachine %s of group %s exists, and has no VM; delete it", existing.Name, v1alpha1.GroupVersion.Group)
	case found && (existing.Spec.ID != a.uuid || int(existing.Spec.Placement.VMID) != a.vm.ID):
		return nil, fmt.Errorf("a ProxmoxMachine %s of group %s exists for another guest, with the VMID %d; delete it only if that may be destroyed",
			existing.Name, v1alpha1.GroupVersion.Group, existing.Spec.Placement.VMID)
	case found:
		a.machine.UID = existing.UID
	}
	return a, p.findLeases(a)
}

// describe writes the machine from the VM as it is, which may differ from what was once asked for.
func (p *clusterPlanner) describe(a *arrival) error {
	boot, err := guest.BootDisk(a.config)
	if err != nil {
		return fmt.Errorf("VM %d: %w", a.vm.ID, err)
	}
	storage := proxmox.DiskStorage(proxmox.DiskOf(a.config[boot]))
	var devices []string
	for _, key := range slices.Sorted(maps.Keys(a.config)) {
		if mapping := proxmox.ParseProperties(a.config[key])["mapping"]; mapping != "" && strings.HasPrefix(key, "hostpci") {
			devices = append(devices, mapping)
		}
	}
	if err := p.grant.Check(tenant.Use{Hosts: []string{a.vm.Host}, Storage: storage, Devices: devices}); err != nil {
		return err
	}
	memory := proxmox.ParseProperties(a.config["memory"])
	sockets := numberOr(a.config["sockets"], 1)
	config := v1alpha1.MachineConfig{
		Cores: sockets * numberOr(a.config["cores"], 1), Sockets: sockets, MemoryMiB: numberOr(memory[""]+memory["current"], 512), Storage: storage,
	}
	providerID := textAt(a.old, "spec", "providerID")
	if a.node != nil {
		providerID, config.InstanceType = cmp.Or(a.node.Spec.ProviderID, providerID), a.node.Labels[corev1.LabelInstanceTypeStable]
	}
	if !a.running {
		config.AutoStart = new(false)
		p.warn("VM %d is stopped, and stays so: its machine gets autoStart: false", a.vm.ID)
	}
	slots, sizes := p.ownDisks(a)
	a.machine = &v1alpha1.ProxmoxMachine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: a.owner.Namespace, Name: a.old.GetName(), Labels: a.old.GetLabels(), Annotations: a.old.GetAnnotations(),
			Finalizers:      []string{v1alpha1.Finalizer},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(a.owner, clusterv1.GroupVersion.WithKind("Machine"))},
		},
		Spec: v1alpha1.ProxmoxMachineSpec{MachineConfig: config, ID: a.uuid, ProviderID: providerID, Placement: &v1alpha1.Placement{
			Host: a.vm.Host, VMID: int32(a.vm.ID), Storage: storage,
			Reserved: &v1alpha1.Reserved{Cores: config.Cores, MemoryMiB: config.MemoryMiB, DiskMiB: sizes, Devices: devices},
		}},
	}
	metav1.SetMetaDataLabel(&a.machine.ObjectMeta, clusterv1.ClusterNameLabel, p.cluster.Name)
	for _, key := range []string{clusterv1.PausedAnnotation, corev1.LastAppliedConfigAnnotation, "cluster.x-k8s.io/conversion-data"} {
		delete(a.machine.Annotations, key)
	}
	// A control plane replaces a machine that seems to come from another template than its own.
	if key := clusterv1.TemplateClonedFromGroupKindAnnotation; a.machine.Annotations[key] == templateKind+"."+convert.PeerGroup {
		a.machine.Annotations[key] = templateKind + "." + v1alpha1.GroupVersion.Group
	}
	volume.NoteOwnDisks(a.machine, slots)
	return nil
}

func numberOr(text string, fallback int32) int32 {
	if number, err := strconv.ParseInt(text, 10, 32); err == nil && number > 0 {
		return int32(number)
	}
	return fallback
}

// ownDisks returns the slots that die with the VM, and their sizes by storage. Any other disk holds its deletion back.
func (p *clusterPlanner) ownDisks(a *arrival) (slots []string, mebibytes map[string]int64) {
	disks := guest.Disks(a.config)
	mebibytes = map[string]int64{}
	for _, slot := range slices.Sorted(maps.Keys(disks)) {
		disk, properties := proxmox.DiskOf(disks[slot]), proxmox.ParseProperties(disks[slot])
		// "Move disk" gives a volume the VM's id, and leaves it the WWN.
		if proxmox.DiskOwner(disk) != a.vm.ID || strings.HasPrefix(slot, "unused") || strings.HasPrefix(properties["wwn"], peerWWN) || strings.Contains(disk, "-pvc-") {
			p.warn("VM %d has %s (%s), which is not its own; Moorage will not destroy the VM until that is detached", a.vm.ID, slot, disk)
			continue
		}
		slots = append(slots, slot)
		mebibytes[proxmox.DiskStorage(disk)] += proxmox.DiskSize(disks[slot]) >> 20
	}
	return slots, mebibytes
}

func (p *clusterPlanner) planArrival(a *arrival) {
	if a.machine.UID == "" {
		p.step(func(ctx context.Context) error { return p.management.Create(ctx, a.machine) },
			"create ProxmoxMachine %s for VM %d on %s, with the provider ID %s", a.machine.Name, a.vm.ID, a.vm.Host, a.machine.Spec.ProviderID)
	}
	for _, l := range a.leases {
		p.planLease(a, l)
	}
	if pool := p.grant.Tenant.Spec.Pool; a.pool != pool {
		p.planPoolChange(a, pool)
	}
	if !a.stamp.In(a.config["description"]) {
		// With the tenant's token, which shows that Moorage can manage the VM from now on.
		p.step(func(ctx context.Context) error {
			config, err := a.reread(ctx, p.grant.API)
			if err != nil {
				return err
			}
			notes := strings.TrimSpace(config["description"] + "\n\n" + a.stamp.Description())
			return p.grant.API.Set(ctx, a.vm, proxmox.Config{"description": notes, "digest": config["digest"]})
		}, "stamp VM %d", a.vm.ID)
	}
	if a.owner.Spec.InfrastructureRef.APIGroup == convert.PeerGroup {
		p.step(func(ctx context.Context) error {
			return edit(ctx, p.management, a.owner, func() error {
				a.owner.Spec.InfrastructureRef.APIGroup, a.owner.Spec.ProviderID = v1alpha1.GroupVersion.Group, a.machine.Spec.ProviderID
				return nil
			})
		}, "point Machine %s at Moorage's ProxmoxMachine", a.owner.Name)
	}
	p.retire(a.old)
}

func (p *clusterPlanner) planPoolChange(a *arrival, pool string) {
	p.needRight("/pool/"+pool, "Pool.Allocate")
	p.needRight("/vms/"+strconv.Itoa(a.vm.ID), "VM.Allocate")
	if a.pool != "" {
		p.needRight("/pool/"+a.pool, "Pool.Allocate")
		p.warn("VM %d leaves pool %s, and with it any backup job or right that goes by that pool, such as proxmox-csi's", a.vm.ID, a.pool)
	}
	p.step(func(ctx context.Context) error {
		if _, err := a.reread(ctx, p.grant.Site.Auditor); err != nil {
			return err
		}
		return p.admin.MoveToPool(ctx, pool, a.vm.ID)
	}, "move VM %d into pool %s", a.vm.ID, pool)
}

func (a *arrival) reread(ctx context.Context, api *proxmox.Client) (proxmox.Config, error) {
	config, err := api.Config(ctx, a.vm)
	if err != nil {
		return nil, err
	}
	return config, a.check(config)
}
