package scale

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

const (
	// quietTime is how long the manager must have done nothing to count as idle.
	quietTime = 5 * time.Second
	// patience is how long it may take to get there. After that it is measured as it is, so that the figures show a loop.
	patience = 3 * time.Minute
)

// watchIdle waits until all has come to rest, and then counts what happens in a time.
func (r *run) watchIdle(ctx context.Context, d time.Duration) (Period, error) {
	r.Progress("waiting for all to come to rest")
	r.Proxmox.ResetCalls()
	for began := time.Now(); time.Since(began) < patience; {
		lull, err := r.observe(ctx, func() (time.Duration, error) { return r.awaitQuiet(ctx, time.Now()) })
		if err != nil {
			return Period{}, err
		}
		if lull.ChangedObjects == 0 {
			break
		}
	}
	if d == 0 {
		return Period{}, nil
	}
	r.Progress(fmt.Sprint("idle for ", d))
	return r.observe(ctx, func() (time.Duration, error) { return d, r.sleep(ctx, d) })
}

// restart lasts from the signal to the old manager until the new one's last piece of work.
func (r *run) restart(ctx context.Context) (Period, error) {
	return r.observe(ctx, func() (time.Duration, error) {
		began := time.Now()
		if err := r.manager.stop(); err != nil {
			return 0, err
		}
		r.fronts.volumeWatches.Store(0)
		if err := r.manager.start(); err != nil {
			return 0, err
		}
		err := r.await(ctx, "clusters are served after a restart", r.size.Clusters(), func() (int, error) { return int(r.fronts.volumeWatches.Load()), nil })
		if err != nil {
			return 0, err
		}
		return r.awaitQuiet(ctx, began)
	})
}

// awaitQuiet returns how long after began the manager last did anything but poll its site, watch, probe and renew its lease.
func (r *run) awaitQuiet(ctx context.Context, began time.Time) (time.Duration, error) {
	work := func() int64 {
		count := r.fronts.work.Load()
		for _, call := range r.Proxmox.Calls() {
			if call.Path != "/cluster/resources" && call.Path != "/access/permissions" {
				count++
			}
		}
		return count
	}
	done, last := work(), time.Now()
	for time.Since(last) < quietTime && time.Since(began) < patience {
		if err := r.sleep(ctx, 100*time.Millisecond); err != nil {
			return 0, fmt.Errorf("waiting for the manager to fall idle: %w", err)
		}
		if now := work(); now != done {
			done, last = now, time.Now()
		}
	}
	return last.Sub(began), nil
}

// observe counts what happens while something lasts.
func (r *run) observe(ctx context.Context, lasts func() (time.Duration, error)) (p Period, err error) {
	before, err := r.versions(ctx)
	if err != nil {
		return p, err
	}
	r.Proxmox.ResetCalls()
	r.fronts.writes.Store(0)
	if p.Took, err = lasts(); err != nil {
		return p, err
	}
	p.KubernetesWrites = int(r.fronts.writes.Load())
	for _, call := range r.Proxmox.Calls() {
		if p.ProxmoxCalls++; call.Method != http.MethodGet {
			p.ProxmoxWrites++
		}
	}
	after, err := r.versions(ctx)
	p.ChangedObjects = differences(before, after)
	return p, err
}

func differences(before, after map[string]string) int {
	changed := maps.Clone(before)
	maps.Copy(changed, after)
	maps.DeleteFunc(changed, func(object, _ string) bool { return before[object] == after[object] })
	return len(changed)
}

// versions returns the resource version of every object in both API servers, but for leases, by UID.
func (r *run) versions(ctx context.Context) (map[string]string, error) {
	versions := map[string]string{}
	for _, config := range []*rest.Config{r.Management, r.shared} {
		config = rest.CopyConfig(config)
		config.WarningHandlerWithContext = rest.NoWarnings{}
		kinds, kindsErr := discovery.NewDiscoveryClientForConfig(config)
		objects, objectsErr := metadata.NewForConfig(config)
		if err := errors.Join(kindsErr, objectsErr); err != nil {
			return nil, err
		}
		served, err := kinds.ServerPreferredResources()
		if err != nil {
			return nil, err
		}
		resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.ResourcePredicateFunc(func(_ string, resource *metav1.APIResource) bool {
			return resource.Name != "leases" && slices.Contains(resource.Verbs, "watch")
		}), served))
		if err != nil {
			return nil, err
		}
		for resource := range resources {
			list, err := objects.Resource(resource).List(ctx, metav1.ListOptions{})
			if err != nil {
				return nil, err
			}
			for i := range list.Items {
				versions[string(list.Items[i].UID)] = list.Items[i].ResourceVersion
			}
		}
	}
	return versions, nil
}
