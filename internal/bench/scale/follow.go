package scale

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const parallelWrites = 8

type informer interface {
	AddEventHandler(toolscache.ResourceEventHandler) (toolscache.ResourceEventHandlerRegistration, error)
}

// onceEach acts in the background on each object, when it is first due.
func onceEach[T client.Object](ctx context.Context, r *run, objects informer, due func(T) bool, act func(context.Context, T) error) error {
	line := make(chan T)
	for range parallelWrites {
		r.background.Go(func() error {
			for {
				select {
				case <-ctx.Done():
					return nil
				case object := <-line:
					if err := act(ctx, object); err != nil && ctx.Err() == nil {
						return err
					}
				}
			}
		})
	}
	taken := map[types.UID]bool{}
	notice := func(event any) {
		if object := event.(T); !taken[object.GetUID()] && due(object) {
			taken[object.GetUID()] = true
			select {
			case line <- object:
			case <-ctx.Done():
			}
		}
	}
	_, err := objects.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: notice, UpdateFunc: func(_, event any) { notice(event) }})
	return err
}
