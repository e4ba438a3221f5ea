// Package machine is Cluster API's infrastructure-machine contract: each ProxmoxMachine becomes one stamped VM.
package machine

import (
	"context"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/volume"
)

const kind = "ProxmoxMachine"

// ProviderIDPrefix and a machine's spec.id make its provider ID.
const ProviderIDPrefix = "proxmox://"

// Reconciler keeps ProxmoxMachines.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
	Sites     *site.Registry

	placer    placer
	sightings site.Sightings
	moves     moves
}

// pass is one reconcile of one machine.
type pass struct {
	*Reconciler
	before, machine *v1alpha1.ProxmoxMachine
	// owner is nil while Cluster API has not claimed the machine, and once it has let go. A standalone one has neither.
	owner   *clusterv1.Machine
	cluster *clusterv1.Cluster
	grant   *tenant.Grant
	// lookAgain asks for another reconcile of a machine that is fine for now.
	lookAgain time.Duration
}

// Reconcile takes one machine's next steps.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	p := &pass{Reconciler: r, machine: &v1alpha1.ProxmoxMachine{}}
	err := r.Client.Get(ctx, req.NamespacedName, p.machine)
	// A stale copy could repeat a step on a VM that has since started, publish its status twice, miss a VM that must be
	// destroyed, or start a replica that has retired.
	if m := p.machine; err == nil && (m.Spec.ProviderID == "" || m.Status.Initialization.Provisioned == nil || !m.DeletionTimestamp.IsZero() || m.Spec.Replica() != nil) {
		p.machine = &v1alpha1.ProxmoxMachine{}
		err = r.APIReader.Get(ctx, req.NamespacedName, p.machine)
	}
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	p.before = p.machine.DeepCopy()
	if err := p.findOwners(ctx); err != nil {
		return ctrl.Result{}, err
	}
	paused := condition.SetPaused(p.machine, p.cluster)
	var outcome error
	switch {
	case condition.Moving(p.machine) && !p.machine.DeletionTimestamp.IsZero():
		if err := p.eachClaim(ctx, p.unhold); err != nil {
			return ctrl.Result{}, err
		}
		return ctrl.Result{}, p.release(ctx)
	case paused:
		return ctrl.Result{}, client.IgnoreNotFound(condition.SaveStatus(ctx, r.Client, p.before, p.machine))
	case IsRemains(p.machine) && p.machine.DeletionTimestamp.IsZero():
		return ctrl.Result{}, client.IgnoreNotFound(r.Client.Delete(ctx, p.machine))
	case keepsDisks(p.machine):
		outcome = p.holdDisks(ctx)
	case !p.machine.DeletionTimestamp.IsZero():
		if outcome = p.retire(ctx); outcome == nil {
			return ctrl.Result{}, p.release(ctx)
		}
	case p.machine.Retired():
		outcome = p.deleteSelf(ctx)
	case p.onFencedHost(ctx):
		outcome = p.giveUp(ctx)
	case p.machine.Spec.ProviderID == "":
		outcome = p.provision(ctx)
	default:
		p.keepSize(ctx)
		outcome = p.follow(ctx)
	}
	condition.SetPaused(p.machine, p.cluster) // For the generation that the pass may have made.
	result, err := condition.Finish(ctx, r.Client, p.before, p.machine, site.Explain(outcome))
	if err == nil && result.IsZero() {
		result.RequeueAfter = p.lookAgain
	}
	return result, err
}

func (p *pass) findOwners(ctx context.Context) error {
	if p.machine.Spec.Standalone != nil {
		return nil
	}
	var err error
	if p.owner, err = util.GetOwnerMachine(ctx, p.Client, p.machine.ObjectMeta); client.IgnoreNotFound(err) != nil {
		return err
	}
	// A restore drops the owner, and the cluster's pause must hold all the same.
	name := p.machine.Labels[clusterv1.ClusterNameLabel]
	if p.owner != nil {
		name = p.owner.Spec.ClusterName
	}
	if name != "" {
		p.cluster, err = util.GetClusterByName(ctx, p.Client, p.machine.Namespace, name)
	}
	return client.IgnoreNotFound(err)
}

func (p *pass) openGrant(ctx context.Context) (err error) {
	p.grant, err = tenant.Open(ctx, p.Client, p.Sites, p.machine.Namespace)
	return err
}

// guest has its disks compared with the ledger before it is started or destroyed.
func (p *pass) guest() *guest.Guest {
	g := p.guestOf(p.machine)
	g.Audit = volume.Audit{Client: p.Client, APIReader: p.APIReader, Machine: p.machine, Guest: g}
	return g
}

// guestOf is for any machine of the tenant that has a placement.
func (p *pass) guestOf(machine *v1alpha1.ProxmoxMachine) *guest.Guest {
	placement := machine.Spec.Placement
	stamp := p.grant.Site.Stamp(kind, machine.Namespace, stampedName(machine))
	stamp.ID, stamp.VMID = machine.Spec.ID, int(placement.VMID)
	return &guest.Guest{
		Site: p.grant.Site, API: p.grant.API, Stamp: stamp, Pool: p.grant.Tenant.Spec.Pool, Container: machine.Spec.IsContainer(),
		Host: placement.Host, Storage: placement.Storage, UploadStorage: p.grant.SeedStorage(),
		MayHaveHA: placement.Reserved != nil && placement.Reserved.HighAvailability,
	}
}

// mayHaveVM relies on the template being saved before the clone is asked for. An archive needs only the placement.
func (p *pass) mayHaveVM() bool {
	spec := &p.machine.Spec
	return spec.Placement != nil && (spec.Placement.Template != nil || spec.ProviderID != "" || archiveOf(p.machine) != "")
}

func (p *pass) save(ctx context.Context, change func()) error {
	return condition.Save(ctx, p.Client, p.machine, change)
}

func (p *pass) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: p.machine.Namespace, Name: name}
}
