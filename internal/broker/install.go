package broker

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// installTimeout bounds the wait for a cluster's first lists.
const installTimeout = 30 * time.Second

// keepInstalled starts the watches, installs the plan, and reports how that went.
func (s *session) keepInstalled(ctx context.Context) error {
	problems := slices.DeleteFunc(s.install(ctx, s.plan.Load()), func(err error) bool { return err == nil })
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil
	}
	var outcome, retry error
	if len(problems) > 0 {
		sum := &condition.Problem{Reason: condition.From(problems[0]).Reason, Progress: true}
		var messages []string
		for _, err := range problems {
			problem := condition.From(err)
			messages, sum.Progress = append(messages, problem.Message), sum.Progress && problem.Progress
			if problem.Poll {
				retry = waitFor(installation, "%v", err)
			}
		}
		sum.Message = strings.Join(messages, "; ")
		outcome = sum
	}
	s.outcome.Store(&outcome)
	return errors.Join(retry, s.report(ctx, outcome))
}

// install goes on past a part that fails, so that volumes work without snapshots, and one class without another.
func (s *session) install(ctx context.Context, p *plan) []error {
	if err := s.fill(ctx, volumeWatches()); err != nil {
		return []error{err}
	}
	if err := s.listen(ctx, volumeWatches()); err != nil {
		return []error{err}
	}
	problems := slices.Clone(p.problems)
	if p.disabled {
		problems = append(problems, errDisabled)
	}
	if !p.ungranted {
		problems = append(problems, s.installPlugin(ctx, p))
		problems = append(problems, s.installClasses(ctx, p)...)
	}
	return append(problems, s.installSnapshots(ctx, p))
}

func (s *session) installPlugin(ctx context.Context, p *plan) error {
	parts := []client.Object{renderDriver(), renderAccount(), renderPlugin(p.image)}
	if p.disabled {
		var all corev1.PersistentVolumeList
		if err := s.cache.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		// Pods need the plugin to unmount their volumes.
		if !slices.ContainsFunc(all.Items, func(volume corev1.PersistentVolume) bool { return isOurs(&volume) }) {
			return s.uninstall(ctx, parts...)
		}
	}
	if p.image == "" {
		parts = parts[:1]
	}
	for _, part := range parts {
		if err := s.apply(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

// installClasses yields the default to a class that the cluster's administrator has marked.
func (s *session) installClasses(ctx context.Context, p *plan) (problems []error) {
	var existing storagev1.StorageClassList
	if err := s.cache.List(ctx, &existing); err != nil {
		return []error{err}
	}
	yield := false
	for _, class := range existing.Items {
		if !managed(&class) {
			yield = yield || class.Annotations[defaultClassAnnotation] == "true"
		} else if !slices.ContainsFunc(p.classes, func(wanted v1alpha1.StorageClass) bool { return wanted.Name == class.Name }) {
			problems = append(problems, s.remove(ctx, &class))
		}
	}
	for _, class := range p.classes {
		rendered := renderClass(class, class.Name == p.defaultClass && !yield)
		// These fields are immutable. A class's volumes do not notice that it is replaced.
		if slices.ContainsFunc(existing.Items, func(old storagev1.StorageClass) bool {
			return old.Name == class.Name && !equality.Semantic.DeepEqual(
				[]any{old.Provisioner, old.Parameters, old.ReclaimPolicy, old.VolumeBindingMode},
				[]any{rendered.Provisioner, rendered.Parameters, rendered.ReclaimPolicy, rendered.VolumeBindingMode})
		}) {
			problems = append(problems, s.uninstall(ctx, rendered))
		}
		problems = append(problems, s.apply(ctx, rendered))
	}
	return problems
}

// installSnapshots leaves CRDs that someone else installed as they are, and never removes any.
func (s *session) installSnapshots(ctx context.Context, p *plan) error {
	for _, definition := range renderDefinitions() {
		existing, err := s.existing(ctx, definition)
		switch {
		case err != nil:
			return err
		case existing == nil && p.disabled:
			return nil
		case existing == nil || managed(existing):
			if err := s.apply(ctx, definition); err != nil {
				return err
			}
		}
	}
	if err := s.fill(ctx, snapshotWatches()); err != nil {
		if meta.IsNoMatchError(err) {
			return condition.Waiting("Installing", "waiting for the cluster to serve the snapshot kinds").Polled()
		}
		return err
	}
	s.hasSnapshots.Store(true)
	if err := s.listen(ctx, snapshotWatches()); err != nil {
		return err
	}
	if p.disabled {
		return s.uninstall(ctx, renderSnapshotClass(false))
	}
	defaults, err := s.defaultSnapshotClasses(ctx)
	if err != nil {
		return err
	}
	return s.apply(ctx, renderSnapshotClass(!slices.ContainsFunc(defaults, func(class snapshotv1.VolumeSnapshotClass) bool { return !managed(&class) })))
}
