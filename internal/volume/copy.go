package volume

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
)

// copy makes the holder as a clone of the source's. It has the source's lock, so the source is neither attached,
// grown, moved nor deleted meanwhile.
func (p *pass) copy(ctx context.Context, vmidLost bool) error {
	// Looking before the lock keeps two unmade entries that name each other from waiting for ever.
	if _, err := p.source(ctx); err != nil {
		return err
	}
	from := p.spec().Source
	unlock, err := p.lockSource(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	source, err := p.source(ctx)
	if err != nil {
		return err
	}
	if err := p.reserve(ctx, max(RoundUp(p.spec().SizeBytes), source.spec().ReservedBytes)); err != nil {
		return err
	}
	attachment := AttachmentOf(source.entry)
	if attachment != nil && !source.storageOn(source.spec().Holder.Host).CopiesSnapshots() {
		return condition.Blocked(WaitingForDetachReason, "storage %s cannot copy an attached volume at one instant, and %s is attached to machine %s; the copy is made once it is detached, so stop the pod that uses it",
			source.storage(), from.Name, attachment.Machine)
	}
	if err := source.inspect(ctx); err != nil {
		return err
	}
	host, err := p.chooseHost([]string{source.spec().Holder.Host})
	if err != nil {
		return err
	}
	target, err := p.place(ctx, host, vmidLost)
	if err != nil {
		return err
	}
	if problem := condition.Of(p.entry); problem != nil && (problem.Reason == WaitingForDetachReason || problem.Reason == sourceBusyReason) {
		if err := condition.Report(ctx, p.Client, p.before, p.entry, condition.Waiting("Copying", "copying %s", from.Name)); err != nil {
			return err
		}
	}
	err = source.work(ctx, func(h *guest.Holder) error {
		if attachment != nil {
			return h.CopyInUse(ctx, target)
		}
		return h.Copy(ctx, target)
	})
	if err != nil {
		return err
	}
	return p.rest(ctx, target)
}

// lockSource lets one copy wait, so that it is not beaten to a detached source by the next attach. The others give
// their workers back.
func (p *pass) lockSource(ctx context.Context) (unlock func(), err error) {
	from := p.spec().Source
	name := entryLock(from.Kind, client.ObjectKey{Namespace: p.entry.GetNamespace(), Name: from.Name})
	leave, _ := p.locks.try("next/" + name)
	if leave == nil {
		return nil, condition.Waiting(sourceBusyReason, "waiting for other copies of %s", from.Name).Polled()
	}
	defer leave()
	return p.locks.take(ctx, name)
}

// source reads the entry that this one is to be a copy of.
func (p *pass) source(ctx context.Context) (*pass, error) {
	from := p.spec().Source
	source := &pass{Reconciler: p.Reconciler, entry: New(from.Kind), grant: p.grant, inventory: p.inventory}
	err := p.APIReader.Get(ctx, client.ObjectKey{Namespace: p.entry.GetNamespace(), Name: from.Name}, source.entry)
	switch {
	case apierrors.IsNotFound(err):
		return nil, condition.Blocked(NoSourceReason, "%s %s does not exist; delete this copy", from.Kind, from.Name)
	case err != nil:
		return nil, err
	case !source.spec().Made():
		return nil, condition.Waiting("WaitingForSource", "waiting for %s %s to be made", from.Kind, from.Name)
	}
	return source, nil
}

// awaits reports whether e has yet to be copied from source.
func awaits(e, source Entry) bool {
	from := e.Ledger().Source
	return from != nil && !e.Ledger().Made() && *from == v1alpha1.LedgerSource{Kind: KindOf(source), Name: source.GetName()}
}
