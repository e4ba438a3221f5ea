package volume

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// Reconciler keeps ProxmoxVolumes and ProxmoxSnapshots, and frees them with their cluster.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
	Sites     *site.Registry
	// References is optional. Without it, teardown trusts the ledger's policies.
	References References

	// locks are taken in this order: an entry, its source, and then a worker or a tenant's quota.
	locks     locks
	sightings site.Sightings
	// asked holds the Clusters, by UID, whose teardown has tried to read their policies.
	asked sync.Map
}

// pass is the work on one entry, in its own reconcile or in that of a copy of it.
type pass struct {
	*Reconciler
	// before is the entry as it was read, in its own reconcile.
	before, entry Entry
	grant         *tenant.Grant
	inventory     *site.Inventory
	// holding is set once this pass has seen the holder at rest.
	holding *guest.Holding
}

// For returns the reconciler of one of the two kinds.
func (r *Reconciler) For(kind string) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		// Only a copy of this entry holds the lock otherwise. That can take long, and need not hold up a detach.
		unlock, _ := r.locks.try(entryLock(kind, req.NamespacedName))
		if unlock != nil {
			defer unlock()
		}
		p := &pass{Reconciler: r, entry: New(kind)}
		// A cached entry could lack an attachment.
		if err := r.APIReader.Get(ctx, req.NamespacedName, p.entry); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		if p.deleting() && condition.Moving(p.entry) {
			return ctrl.Result{}, p.release(ctx)
		}
		if paused, err := p.paused(ctx); paused || err != nil {
			return ctrl.Result{}, err
		}
		return p.reconcile(ctx, unlock == nil)
	})
}

func (p *pass) paused(ctx context.Context) (bool, error) {
	if p.spec().Cluster == "" {
		return annotations.HasPaused(p.entry), nil
	}
	cluster := &clusterv1.Cluster{}
	err := p.Client.Get(ctx, p.cluster(), cluster)
	return annotations.IsPaused(cluster, p.entry), client.IgnoreNotFound(err)
}

// outcomes holds why each condition is not met.
type outcomes struct{ ready, attachment, size, backup, evacuation error }

func (p *pass) reconcile(ctx context.Context, beingCopied bool) (ctrl.Result, error) {
	p.before = p.entry.DeepCopyObject().(Entry)
	var o outcomes
	if err := p.open(ctx); err != nil {
		o = p.unchangedUnlessAsked(err)
	} else if beingCopied {
		if v, ok := p.entry.(*v1alpha1.ProxmoxVolume); ok && p.spec().Made() {
			err = p.letGo(ctx, v)
		}
		o = p.unchangedUnlessAsked(cmp.Or[error](err, condition.Waiting("BeingCopied", "waiting for a snapshot or clone of this disk to finish").Polled()))
	} else if o = p.steps(ctx); p.deleting() && o.ready == nil {
		return ctrl.Result{}, p.release(ctx)
	} else {
		p.reportExtras(o)
	}

	all := []error{o.ready, o.attachment, o.size, o.backup, o.evacuation}
	if i := slices.IndexFunc(all, apierrors.IsConflict); i >= 0 {
		return condition.Finish(ctx, p.Client, p.before, p.entry, all[i])
	}
	if KindOf(p.entry) == Kind {
		condition.Set(p.entry, v1alpha1.AttachmentCondition, site.Explain(o.attachment))
		condition.Set(p.entry, v1alpha1.SizeCondition, site.Explain(o.size))
	}
	result, err := condition.Finish(ctx, p.Client, p.before, p.entry, site.Explain(o.ready))
	polled := func(err error) bool { return err != nil && condition.From(site.Explain(err)).Poll }
	working := p.spec().Holder != nil && p.spec().Holder.Working
	if err == nil && (beingCopied || working || slices.ContainsFunc(all, polled)) {
		result = condition.Retry()
	}
	return result, err
}

// steps takes the next step towards each condition. One that fails holds up only those that depend on it.
func (p *pass) steps(ctx context.Context) (o outcomes) {
	v, isVolume := p.entry.(*v1alpha1.ProxmoxVolume)
	if isVolume && p.spec().Made() {
		if err := p.takeFromFenced(ctx, v); err != nil {
			return outcomes{ready: err, attachment: err, size: p.unchangedUnlessAsked(err).size, backup: err}
		}
	}
	switch {
	case p.spec().Made() && !p.deleting():
		o.ready = p.watchHolder(ctx)
	case !p.deleting():
		o.ready = p.make(ctx)
	}
	usable := p.spec().Made() && !hasReason(o.ready, holderMovedReason)
	if o.attachment, o.size, o.backup = o.ready, o.ready, o.ready; isVolume && usable {
		o.attachment = p.keepAttachment(ctx, v)
		o.size = p.keepSize(ctx, v)
		o.backup = p.keepBackup(ctx, v)
	}
	if p.deleting() {
		if o.ready = p.destroy(ctx); o.ready == nil {
			o.ready = p.discardFormerHolders(ctx)
		}
	} else if usable {
		o.evacuation = p.keepEvacuation(ctx)
	}
	return o
}

// reportExtras sets the conditions that most entries do not have.
func (p *pass) reportExtras(o outcomes) {
	site.SetEvacuated(p.entry, o.evacuation)
	if v, ok := p.entry.(*v1alpha1.ProxmoxVolume); ok && p.grant != nil && p.grant.Tenant.Spec.BackUpVolumes {
		condition.Set(v, v1alpha1.BackupCondition, site.Explain(o.backup))
	} else if ok {
		meta.RemoveStatusCondition(&v.Status.Conditions, v1alpha1.BackupCondition)
	}
}

// unchangedUnlessAsked gives a cause that says nothing about the disk to those conditions that have work to do.
func (p *pass) unchangedUnlessAsked(cause error) (o outcomes) {
	if p.deleting() || condition.Of(p.entry) != nil {
		o.ready = cause
	}
	if v, ok := p.entry.(*v1alpha1.ProxmoxVolume); ok {
		if !AttachedAsAsked(v) || !p.met(v1alpha1.AttachmentCondition) {
			o.attachment = cause
		}
		if v.Status.SizeBytes < v.Spec.SizeBytes {
			o.size = cause
		}
	}
	return o
}

func (p *pass) met(conditionType string) bool {
	return meta.IsStatusConditionTrue(p.entry.GetConditions(), conditionType)
}

func hasReason(err error, reason string) bool {
	return err != nil && condition.From(site.Explain(err)).Reason == reason
}

func (p *pass) open(ctx context.Context) (err error) {
	if p.deleting() && p.spec().Holder == nil {
		return nil // Nothing was made, so no grant is needed.
	}
	if err := condition.Identify(ctx, p.Client, p.entry, &p.spec().ID); err != nil {
		return err
	}
	if p.grant, err = tenant.Open(ctx, p.Client, p.Sites, p.entry.GetNamespace()); err != nil {
		return err
	}
	p.inventory, err = p.grant.Site.Inventory(ctx)
	return err
}

func (p *pass) spec() *v1alpha1.LedgerSpec { return p.entry.Ledger() }

func (p *pass) deleting() bool { return !p.entry.GetDeletionTimestamp().IsZero() }

func (p *pass) cluster() client.ObjectKey {
	return client.ObjectKey{Namespace: p.entry.GetNamespace(), Name: p.spec().Cluster}
}

// save writes ahead of Proxmox. It fails if the entry has changed since it was read.
func (p *pass) save(ctx context.Context, change func()) error {
	return condition.Save(ctx, p.Client, p.entry, change)
}

// record writes what has happened in Proxmox, whatever was asked meanwhile, and brings the rest of spec up to date.
func (p *pass) record(ctx context.Context, change func()) error {
	base := p.entry.DeepCopyObject().(Entry)
	change()
	if equality.Semantic.DeepEqual(base, p.entry) {
		return nil
	}
	err := p.Client.Patch(ctx, p.entry, client.MergeFrom(base))
	*p.entry.Seen() = *base.Seen()
	return err
}

func (p *pass) release(ctx context.Context) error {
	p.Sites.VMIDs.Forget(p.spec().ID)
	p.sightings.Forget(p.spec().ID)
	return condition.Release(ctx, p.Client, p.entry)
}
