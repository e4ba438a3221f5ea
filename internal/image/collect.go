package image

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/talos"
)

const (
	// defaultKeepUnused makes the way back from an upgrade quick.
	defaultKeepUnused = 24 * time.Hour
	// collectRetry is long because nothing waits for a collection, and an idle site is to cost nothing.
	collectRetry = time.Hour
	// useDelay gathers a pool's changes into one look at the images.
	useDelay = time.Second
)

// keepUnused returns how long an unused image keeps its templates, and false if that is for ever.
func keepUnused(image *v1alpha1.ProxmoxImage) (time.Duration, bool) {
	if hours := image.Spec.KeepUnusedHours; hours != nil {
		return time.Duration(*hours) * time.Hour, true
	}
	_, _, versioned := talos.ParseImageURL(image.Spec.URL)
	return defaultKeepUnused, versioned
}

// untilCollection returns when to look at an unused image again, or 0.
func untilCollection(image *v1alpha1.ProxmoxImage) time.Duration {
	if image.Status.UnusedSince == nil || len(image.Spec.Templates) == 0 {
		return 0
	}
	keep, _ := keepUnused(image)
	if left := keep - time.Since(image.Status.UnusedSince.Time); left > 0 {
		return left
	}
	return collectRetry
}

// useChanges wakes the images that are collected, when something that may use one comes, changes or goes.
func (r *Reconciler) useChanges() handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	wake := func(ctx context.Context, q queue) {
		collected := func(image *v1alpha1.ProxmoxImage) bool { _, ok := keepUnused(image); return ok }
		for _, request := range condition.Requests(ctx, r.Client, &v1alpha1.ProxmoxImageList{}, collected) {
			q.AddAfter(request, useDelay)
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, _ event.CreateEvent, q queue) { wake(ctx, q) },
		UpdateFunc: func(ctx context.Context, _ event.UpdateEvent, q queue) { wake(ctx, q) },
		DeleteFunc: func(ctx context.Context, _ event.DeleteEvent, q queue) { wake(ctx, q) },
	}
}

// due notes since when nothing has used the image, and reports whether that is long enough.
func (b *build) due(ctx context.Context, reader client.Reader) (bool, error) {
	status := &b.image.Status
	keep, collected := keepUnused(b.image)
	if collected {
		inUse, err := used(ctx, reader, b.image)
		if err != nil {
			return false, err
		}
		collected = !inUse
	}
	if !collected {
		status.UnusedSince = nil
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.CollectedCondition)
		return false, nil
	}
	if status.UnusedSince == nil {
		status.UnusedSince = new(metav1.Now().Rfc3339Copy())
	}
	at := status.UnusedSince.Add(keep)
	if time.Now().Before(at) {
		condition.Set(b.image, v1alpha1.CollectedCondition, condition.Waiting("Retained", "nothing uses the image; its templates stay until %s", at.UTC().Format(time.RFC3339)))
		return false, nil
	}
	return true, nil
}

// collect removes the templates of an image that is due. What keeps one is no part of Ready: the image is still good.
func (b *build) collect(ctx context.Context) error {
	var free []v1alpha1.Template
	var kept error
	for _, t := range b.image.Spec.Templates {
		if err := b.checkNoClones(ctx, t); err == nil {
			free = append(free, t)
		} else if kept == nil {
			kept = err
		}
	}
	if len(free) > 0 {
		// The templates are withdrawn before the API server has the last word, so no machine slips in between.
		if err := b.withdraw(ctx, free); err != nil {
			return err
		}
		if due, err := b.due(ctx, b.APIReader); err != nil {
			return err
		} else if !due {
			return b.keep(ctx)
		}
	}
	for _, t := range free {
		if err := guestOf(b.site, b.image, t).Abandon(ctx); err != nil {
			kept = err
		} else if err := condition.Save(ctx, b.Client, b.image, func() { b.image.Spec.Templates = without(b.image.Spec.Templates, t) }); err != nil {
			return err
		}
	}
	condition.Set(b.image, v1alpha1.CollectedCondition, site.Explain(kept))
	return nil
}

func (b *build) withdraw(ctx context.Context, templates []v1alpha1.Template) error {
	b.image.Status.Templates = slices.DeleteFunc(b.image.Status.Templates, func(t v1alpha1.Template) bool { return slices.Contains(templates, t) })
	return condition.Checkpoint(ctx, b.Client, b.before, b.image)
}

// checkNoClones finds the linked clones that the operator made by hand. Proxmox would refuse to destroy their template
// too, but with a failed task at each attempt.
func (b *build) checkNoClones(ctx context.Context, t v1alpha1.Template) error {
	if !b.inventory.Hosts[t.Host].Online {
		return condition.Blocked("HostUnreachable", "template %d stays until host %s is online", t.VMID, t.Host)
	}
	disks, err := b.site.Operator.Volumes(ctx, t.Host, t.Storage)
	if err != nil {
		return fmt.Errorf("looking for clones of template %d: %w", t.VMID, err)
	}
	var clones []string
	for _, disk := range disks {
		// A linked clone's disk is named after its base: rbd:base-9901-disk-0/vm-100-disk-0.
		if int32(disk.VMID) != t.VMID && strings.Contains(disk.ID, fmt.Sprintf("base-%d-", t.VMID)) {
			clones = append(clones, fmt.Sprint(int(disk.VMID)))
		}
	}
	if clones != nil {
		return condition.Blocked("LinkedClones", "template %d stays while these VMs are linked clones of it: %s", t.VMID, condition.List(clones))
	}
	return nil
}
