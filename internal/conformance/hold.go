package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// heartbeatAnnotation on the namespace tells a run that is alive from one that was killed.
	heartbeatAnnotation = "moorage.dev/conformance-heartbeat"
	heartbeatInterval   = 2 * time.Second
	heartbeatPatience   = 5 * heartbeatInterval
)

// hold takes the scratch namespace, and keeps other runs from it until release.
func (r *run) hold(ctx context.Context) error {
	namespace := r.namespace()
	for _, object := range []client.Object{r.tenant(), namespace} {
		found := object.DeepCopyObject().(client.Object)
		found.SetLabels(nil)
		err := r.Client.Get(ctx, client.ObjectKeyFromObject(found), found)
		if _, scratch := found.GetLabels()[scratchLabel]; err == nil && !scratch {
			return fmt.Errorf("a tenant or namespace %s exists, and no conformance run made it; pass another --name", found.GetName())
		} else if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	var seen string
	var alive bool
	since := time.Now()
	err := r.await(ctx, func() error {
		namespace = r.namespace()
		err := r.Client.Get(ctx, client.ObjectKeyFromObject(namespace), namespace)
		beat := namespace.Annotations[heartbeatAnnotation]
		metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, heartbeatAnnotation, r.proof)
		switch seen = cmp.Or(seen, beat); {
		case apierrors.IsNotFound(err):
			return r.Client.Create(ctx, namespace)
		case err != nil:
			return err
		case namespace.DeletionTimestamp != nil:
			return errors.New("the namespace of an earlier run is still being deleted")
		case beat != seen:
			alive = true
			return nil
		case time.Since(since) < heartbeatPatience:
			return errors.New("making sure that the run which left the namespace has ended")
		}
		return r.Client.Update(ctx, namespace)
	})
	if alive {
		return fmt.Errorf("another run is using the tenant %s; wait for it, or pass another --name, with other VMIDs and addresses", r.Tenant.Name)
	}
	if err == nil {
		r.release = r.beat(context.WithoutCancel(ctx))
	}
	return err
}

func (r *run) beat(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case now := <-time.After(heartbeatInterval):
				patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, heartbeatAnnotation, now.UTC().Format(time.RFC3339))
				_ = r.Client.Patch(ctx, r.namespace(), client.RawPatch(types.MergePatchType, patch)) // The next one makes up for it.
			}
		}
	})
	return func() { cancel(); beating.Wait() }
}
