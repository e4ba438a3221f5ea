package csi

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/volume"
)

func (s *Service) changed(obj any) {
	name, _ := toolscache.DeletionHandlingObjectToName(obj) // An informer passes only objects.
	s.mu.Lock()
	defer s.mu.Unlock()
	for listener := range s.listeners[name.AsNamespacedName()] {
		select {
		case listener <- struct{}{}:
		default:
		}
	}
}

func (s *Service) listen(key client.ObjectKey) (changes <-chan struct{}, stop func()) {
	listener := make(chan struct{}, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listeners == nil {
		s.listeners = map[client.ObjectKey]map[chan struct{}]bool{}
	}
	if s.listeners[key] == nil {
		s.listeners[key] = map[chan struct{}]bool{}
	}
	s.listeners[key][listener] = true
	return listener, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if delete(s.listeners[key], listener); len(s.listeners[key]) == 0 {
			delete(s.listeners, key)
		}
	}
}

// await returns the entry once done accepts it, or nil once it is gone. It gives up when one of the conditions
// reports a problem, and then returns the entry too.
func (c *Controller) await(ctx context.Context, r request, done func(volume.Entry) bool, conditions ...string) (volume.Entry, error) {
	key := client.ObjectKeyFromObject(r.Entry)
	changes, stop := c.service.listen(key)
	defer stop()
	e, progress := r.Entry, "still under way"
	for {
		cached := volume.New(volume.KindOf(r.Entry))
		err := c.service.Client.Get(ctx, key, cached)
		if apierrors.IsNotFound(err) || err == nil && cached.GetUID() != r.GetUID() {
			err = c.service.APIReader.Get(ctx, key, cached) // The cache may not have seen it yet.
		}
		switch {
		case apierrors.IsNotFound(err), err == nil && cached.GetUID() != r.GetUID():
			return nil, nil
		case err != nil:
			return e, asStatus(err)
		case cached.GetGeneration() >= r.GetGeneration():
			e = cached
		}
		if done(e) {
			return e, nil
		}
		for _, conditionType := range conditions {
			switch state := meta.FindStatusCondition(e.GetConditions(), conditionType); {
			case state == nil || state.ObservedGeneration < r.asked:
			case state.Status == metav1.ConditionFalse:
				return e, asStatus(condition.Blocked(state.Reason, "%s: %s", key.Name, state.Message))
			case state.Status == metav1.ConditionUnknown:
				progress = state.Message
			}
		}
		select {
		case <-changes:
		case <-ctx.Done():
			return e, status.Errorf(status.FromContextError(ctx.Err()).Code(), "%s: %s", key.Name, progress)
		}
	}
}

// awaitExisting is await for a call that needs the entry to stay.
func (c *Controller) awaitExisting(ctx context.Context, r request, done func(volume.Entry) bool, conditions ...string) (volume.Entry, error) {
	e, err := c.await(ctx, r, done, conditions...)
	if e == nil {
		return r.Entry, status.Errorf(codes.Aborted, "%s was deleted meanwhile", r.GetName())
	}
	return e, err
}

func never(volume.Entry) bool { return false }
