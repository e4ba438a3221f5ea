package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/cli/status"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/poll"
	"moorage.dev/moorage/internal/progress"
)

// follow shows the objects that look returns, each with its tree, until look is done. On a timeout it says what is in the way.
func (a *app) follow(ctx context.Context, c *connection, timeout time.Duration, look func() (objects []*status.Node, done bool, err error)) error {
	display := progress.New(a.errOut)
	defer display.Close()
	var report status.Report
	err := poll.Until(ctx, timeout, func() (bool, error) {
		objects, done, err := look()
		if err != nil {
			return false, err
		}
		if report, err = treesOf(ctx, c, objects); err != nil {
			return false, err
		}
		display.Show(report.Items()...)
		return done, nil
	})
	if obstacle := report.Obstacle(); errors.Is(err, poll.ErrTimedOut) && obstacle != nil {
		return fmt.Errorf("%w: %s: %s", err, obstacle.Ref, obstacle.Summary())
	}
	return err
}

// treesOf reads no more than one namespace if that holds all the objects.
func treesOf(ctx context.Context, c *connection, objects []*status.Node) (status.Report, error) {
	if len(objects) == 0 {
		return status.Report{}, nil
	}
	namespace := objects[0].Namespace
	if slices.ContainsFunc(objects, func(n *status.Node) bool { return n.Namespace != namespace }) {
		namespace = ""
	}
	snapshot, err := status.Load(ctx, c, namespace)
	if errors.Is(err, status.ErrNothingToList) {
		snapshot = &status.Snapshot{}
	} else if err != nil {
		return status.Report{}, err
	}
	return status.Build(snapshot).Only(objects...), nil
}

// waitReady waits until the targets that have a Ready condition all have it true, at their current generation.
func (a *app) waitReady(ctx context.Context, c *connection, targets []target, timeout time.Duration) error {
	return a.follow(ctx, c, timeout, func() ([]*status.Node, bool, error) {
		var objects []*status.Node
		done := true
		for _, t := range targets {
			current := t.blank()
			if err := c.Get(ctx, client.ObjectKeyFromObject(t), current); err != nil {
				return nil, false, fmt.Errorf("waiting for %s: %w", resourceName(t.Unstructured), err)
			}
			if reportsReady(c.Scheme(), current) {
				n := nodeOf(current)
				objects, done = append(objects, n), done && n.State == status.Ready
			}
		}
		return objects, done, nil
	})
}

// reportsReady knows Moorage's kinds before their first reconcile, and others once they have the condition.
func reportsReady(kinds *runtime.Scheme, object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind()
	if kind.Group == v1alpha1.GroupVersion.Group || kind.Group == kubernetesKind.Group || kind.Group == appsv1.AlternateGroup {
		typed, _ := kinds.New(kind)
		_, ok := typed.(condition.Object)
		return ok
	}
	return meta.FindStatusCondition(observed(object).Conditions, v1alpha1.ReadyCondition) != nil
}

func nodeOf(object *unstructured.Unstructured) *status.Node {
	return status.NodeOf(object.GetKind(), object, observed(object).Conditions)
}

// observed treats a status of another shape as one without conditions.
func observed(object *unstructured.Unstructured) v1alpha1.Observed {
	var o v1alpha1.Observed
	content, _ := object.Object["status"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &o); err != nil {
		return v1alpha1.Observed{}
	}
	return o
}

// waitGone takes a new object of the same name as proof that the old one is gone.
func (a *app) waitGone(ctx context.Context, c *connection, targets []target, timeout time.Duration) error {
	return a.follow(ctx, c, timeout, func() ([]*status.Node, bool, error) {
		var remaining []*status.Node
		for _, t := range targets {
			current := t.blank()
			err := c.Get(ctx, client.ObjectKeyFromObject(t), current)
			if client.IgnoreNotFound(err) != nil {
				return nil, false, fmt.Errorf("waiting for %s: %w", resourceName(t.Unstructured), err)
			}
			if err == nil && current.GetUID() == t.GetUID() {
				remaining = append(remaining, nodeOf(current))
			}
		}
		return remaining, len(remaining) == 0, nil
	})
}
