package volume

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/condition"
)

// destroy returns nil once a deleted entry's holder is proven gone.
func (p *pass) destroy(ctx context.Context) error {
	spec := p.spec()
	if spec.Holder == nil {
		return nil
	}
	if err := p.unneeded(ctx); err != nil {
		return err
	}
	h, err := p.holder()
	if err != nil {
		return err
	}
	if !spec.Made() || spec.Holder.Working {
		if err := h.Settle(ctx); err != nil {
			return err
		}
	}
	return h.Destroy(ctx)
}

// unneeded says what still keeps a disk from being deleted.
func (p *pass) unneeded(ctx context.Context) error {
	if !p.spec().Made() {
		return nil
	}
	if a := AttachmentOf(p.entry); a != nil {
		return condition.Blocked("InUse", "the volume is attached to machine %s, and is deleted once it is detached or that machine is gone", a.Machine)
	}
	if p.spec().Retain {
		return condition.Blocked("Retained", "the disk is retained; to delete it, run `moorage volumes remove %s -n %s`", p.entry.GetName(), p.entry.GetNamespace())
	}
	entries, err := List(ctx, p.Client, client.InNamespace(p.entry.GetNamespace()), client.UnsafeDisableDeepCopy)
	if err != nil {
		return err
	}
	var copies []string
	for _, e := range entries {
		if awaits(e, p.entry) && e.GetDeletionTimestamp().IsZero() {
			copies = append(copies, e.GetName())
		}
	}
	if copies != nil {
		return condition.Waiting("BeingCopied", "the disk is deleted once these copies of it are made or deleted: %s", condition.List(copies))
	}
	return nil
}
