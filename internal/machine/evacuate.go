package machine

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

func (p *pass) mover() mover { return mover{p.machine.Namespace, p.machine.Spec.Placement.VMID} }

// maintain takes a machine off a drained host. It reports in a condition of its own, since the machine works meanwhile.
// seen is what came of looking at the VM.
func (p *pass) maintain(ctx context.Context, seen error) {
	gone := seen != nil && condition.From(seen).Reason == v1alpha1.GuestGoneReason
	if gone || !p.grant.Site.Object.Closed(p.machine.Spec.Placement.Host) {
		p.moves.forget(p.mover())
		site.SetEvacuated(p.machine, nil)
		if err := p.resumeRemediation(ctx, gone); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot give the machine back to its health checks")
			p.lookAgain = site.PollInterval
		}
		return
	}
	err := p.skipRemediation(ctx, true)
	if err == nil {
		err = p.evacuate(ctx)
	}
	site.SetEvacuated(p.machine, err)
	if err == nil {
		return
	}
	if problem := condition.From(site.Explain(err)); problem.Progress {
		p.lookAgain = site.Fresh
	} else if problem.Poll {
		p.lookAgain = site.PollInterval
	}
}

// evacuate returns nil once the VM is on another host.
func (p *pass) evacuate(ctx context.Context) error {
	if p.owner != nil && !p.owner.DeletionTimestamp.IsZero() {
		return condition.Waiting(v1alpha1.ReplacingReason, "waiting for Cluster API to drain its Node; a PodDisruptionBudget can hold that up")
	}
	// Its successor may take the last room elsewhere. On any other reason the VPC would give that successor up.
	if p.owner == nil && p.replacementBegun() {
		return errReplacedByVPC
	}
	inventory, err := p.grant.Site.Inventory(ctx)
	if err != nil {
		return err
	}
	g := p.guest()
	from := g.Host
	if !inventory.Hosts[from].Online {
		return condition.Blocked("HostUnreachable", "host %s is offline; bring it back, or fence it if it is off for good", from)
	}
	if p.moves.crowded(p.grant.Site.Object.Name, from) {
		return errQueued
	}
	// The cache may not show the last pass's failure yet.
	live := &v1alpha1.ProxmoxMachine{}
	if err := p.APIReader.Get(ctx, p.key(p.machine.Name), live); err != nil {
		return err
	}
	if err := site.RecentMigrationFailure(live); err != nil {
		return err
	}
	ties, err := g.Ties(ctx)
	if err != nil {
		return err
	}
	if g.Host != from {
		return p.arrive(ctx, g)
	}
	r, err := p.requestElsewhere(ctx, inventory, ties)
	if err != nil {
		return err
	}
	hosts, err := p.surveyOpen(ctx, r)
	if err != nil {
		return err
	}
	// A successor needs the same room, so with no host for the machine nothing is replaced either.
	obstacle := p.obstacle(inventory, ties)
	target, err := p.chooseTarget(ctx, r, hosts, obstacle == nil)
	if err != nil {
		return err
	}
	if obstacle == nil {
		obstacle = p.migrate(ctx, g, inventory, target)
		if obstacle == nil || condition.From(obstacle).Reason != site.MigrationFailedReason {
			return obstacle
		}
	}
	if !p.replaceable() {
		return fmt.Errorf("%w%s", obstacle, p.byHand())
	}
	if p.owner == nil {
		return errReplacedByVPC
	}
	p.moves.replacing.Lock()
	defer p.moves.replacing.Unlock()
	if err := p.turnToBeReplaced(ctx); err != nil {
		return err
	}
	return p.replace(ctx)
}

var (
	errQueued        = condition.Waiting("Queued", "waiting for other migrations from its host")
	errReplacedByVPC = condition.Waiting(v1alpha1.ReplacingReason, "being replaced by its VPC")
)

func (p *pass) replacementBegun() bool {
	last := meta.FindStatusCondition(p.machine.Status.Conditions, v1alpha1.EvacuatedCondition)
	return last != nil && last.Reason == v1alpha1.ReplacingReason
}

// obstacle says why a VM cannot migrate, or returns nil.
func (p *pass) obstacle(inventory *site.Inventory, ties guest.Ties) error {
	placement := p.machine.Spec.Placement
	cannot := func(why string) error {
		return condition.Blocked("CannotMigrate", "VM %d cannot migrate, since %s", placement.VMID, why).Polled()
	}
	isLocal := func(disk string) bool {
		return !inventory.Hosts[placement.Host].Storages[proxmox.DiskStorage(disk)].Shared
	}
	switch {
	case slices.ContainsFunc(ties.Borrowed, isLocal):
		return cannot("it has a volume on host-local storage")
	case ties.Hardware != "":
		return cannot("it runs with " + ties.Hardware)
	case p.replacementBegun():
		return cannot("its replacement has begun")
	}
	return nil
}

// requestElsewhere asks for the machine's room, and for a way to its shared disks and its volumes, which take none.
func (p *pass) requestElsewhere(ctx context.Context, inventory *site.Inventory, ties guest.Ties) (r request, err error) {
	spec := &p.machine.Spec
	if p.cluster == nil && spec.Standalone == nil {
		return r, condition.Waiting("WaitingForMachine", "waiting for the machine's Cluster")
	}
	var o order
	if o.infra, err = p.infraCluster(ctx); err != nil {
		return r, err
	}
	r = request{config: &spec.MachineConfig, needs: reservedBy(&spec.MachineConfig, spec.Placement).DeepCopy(), storage: spec.Placement.Storage, inventory: inventory}
	kin, err := p.findRelatives(ctx)
	if err != nil {
		return r, err
	}
	r.unfit = map[string]string{}
	r.keepApart(relatives{siblings: kin.siblings})
	if r.nics, err = p.planNICs(); err != nil {
		return r, err
	}
	if r.lists, err = p.hostListsInDomain(o, inventory); err != nil {
		return r, err
	}
	sizes := map[string]int64{}
	for _, disk := range ties.Borrowed {
		sizes[proxmox.DiskStorage(disk)] = 0
	}
	for storage, size := range r.needs.DiskMiB {
		if sizes[storage] = size; inventory.Hosts[spec.Placement.Host].Storages[storage].Shared {
			sizes[storage] = 0
		}
	}
	r.needs.DiskMiB = sizes
	return r, nil
}

// chooseTarget finds the machine another host and, for a migration, keeps the room there.
func (p *pass) chooseTarget(ctx context.Context, r request, hosts *survey, migrating bool) (string, error) {
	p.placer.mu.Lock()
	defer p.placer.mu.Unlock()
	others, err := p.otherReservations(ctx)
	if err != nil {
		return "", err
	}
	object, others := p.grant.Site.Object, p.moves.applyTo(others)
	target, err := policyOf(object.Spec.Scheduling).Place(hosts.loaded(others), r.forScheduler(groupOf(p.machine)))
	if err != nil {
		return "", condition.Blocked("Unschedulable", "%v", err).Polled()
	}
	if err := p.checkApart(&v1alpha1.Placement{Host: target}, others); err != nil {
		return "", err
	}
	if migrating && !p.moves.begin(p.mover(), move{site: object.Name, from: p.machine.Spec.Placement.Host, to: target}) {
		return "", errQueued
	}
	return target, nil
}

func (p *pass) migrate(ctx context.Context, g *guest.Guest, inventory *site.Inventory, target string) error {
	defer p.moves.end(p.mover())
	from, local := g.Host, g.Storage
	if inventory.Hosts[from].Storages[local].Shared {
		local = ""
	}
	progress := condition.Waiting("Migrating", "migrating VM %d to %s", g.Stamp.VMID, target)
	site.SetEvacuated(p.machine, progress)
	err := condition.Checkpoint(ctx, p.Client, p.before, p.machine)
	if err == nil {
		err = site.ExplainMigration(g.Migrate(ctx, target, local), g.Stamp.VMID, from, target)
	}
	switch {
	case err != nil:
		p.moves.forget(p.mover())
		return err
	case g.Host == from:
		return progress
	}
	ctrl.LoggerFrom(ctx).Info("Migrated a VM off a drained host", "vmid", g.Stamp.VMID, "from", from, "to", g.Host)
	return p.arrive(ctx, g)
}

func (p *pass) arrive(ctx context.Context, g *guest.Guest) error {
	return condition.Record(ctx, p.Client, p.machine, func() { p.machine.Spec.Placement.Host = g.Host })
}
