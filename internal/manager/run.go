package manager

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
)

const (
	// LeaseName names the Lease, in Moorage's namespace, whose holder runs the controllers.
	LeaseName = "moorage-manager"
	// cozystackAPI is served wherever Cozystack is installed.
	cozystackAPI = "cozystack.io/v1alpha1"
)

// Election says how replicas take turns.
type Election struct {
	// LeaseDuration is how long the others wait for a leader that has fallen silent.
	LeaseDuration time.Duration
	// HealthAddress, if set, is where /healthz and /readyz are served.
	HealthAddress string
}

// Run runs the controllers whenever this replica leads, until ctx ends. If it loses the lead, it returns without
// waiting for them and the process must exit: what they allocate in memory is right for one writer only.
func Run(ctx context.Context, config *rest.Config, options Options, election Election) error {
	if err := checkCluster(config); err != nil {
		return err
	}
	renewDeadline := election.LeaseDuration * 2 / 3
	lease, err := newLease(config, renewDeadline/2)
	if err != nil {
		return err
	}
	lost := make(chan struct{})
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	mgr, err := newManager(ctx, config, options, ctrl.Options{
		LeaderElection:                      true,
		LeaderElectionID:                    LeaseName,
		LeaderElectionResourceLockInterface: &fencedLock{Interface: lease, validity: renewDeadline, lose: sync.OnceFunc(func() { close(lost) })},
		LeaderElectionReleaseOnCancel:       true,
		LeaseDuration:                       &election.LeaseDuration,
		RenewDeadline:                       &renewDeadline,
		RetryPeriod:                         new(renewDeadline / 5),
		HealthProbeBindAddress:              election.HealthAddress,
	})
	if err != nil {
		return err
	}
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("caches", cachesFilled(mgr))); err != nil {
		return err
	}
	options.Log.Info("Standing for election", "identity", lease.Identity())
	done := make(chan error, 1)
	go func() { done <- mgr.Start(ctx) }()
	select {
	case err := <-done:
		return err
	case <-lost:
		return fmt.Errorf("lost the Lease %s/%s, so another replica may be leading", v1alpha1.SystemNamespace, LeaseName)
	}
}

func newLease(config *rest.Config, timeout time.Duration) (*resourcelock.LeaseLock, error) {
	config = rest.CopyConfig(config)
	config.Timeout = timeout // One request that hangs must leave time for another.
	leases, err := coordination.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: LeaseName},
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + uuid.NewString()},
	}, err
}

// cachesFilled holds for a replica that stands by too, or a rolling update would never end.
func cachesFilled(mgr ctrl.Manager) healthz.Checker {
	return func(r *http.Request) error {
		ctx, cancel := context.WithTimeout(r.Context(), time.Second/2)
		defer cancel()
		if !mgr.GetCache().WaitForCacheSync(ctx) {
			return errors.New("the caches are still being filled")
		}
		return nil
	}
}

// checkCluster names what is missing, which would otherwise show as a cache that never fills.
func checkCluster(config *rest.Config) error {
	c, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	groups, err := c.ServerGroups()
	if err != nil {
		return fmt.Errorf("cannot reach the API server: %w", err)
	}
	return checkServed(metav1.ExtractGroupVersions(groups), appsv1.GroupVersion.Group)
}

func checkServed(served []string, appsGroup string) error {
	switch apps := appsGroup + "/" + appsv1.GroupVersion.Version; {
	case !slices.Contains(served, clusterv1.GroupVersion.String()):
		return fmt.Errorf("this cluster does not serve %s; install Cluster API 1.11 or later", clusterv1.GroupVersion)
	case slices.Contains(served, cozystackAPI) && appsGroup != appsv1.AlternateGroup:
		return fmt.Errorf("the objects in %s are Cozystack's here; set --apps-group, or the chart's appsGroup, to %s", appsGroup, appsv1.AlternateGroup)
	case !slices.Contains(served, v1alpha1.GroupVersion.String()) || !slices.Contains(served, apps):
		return fmt.Errorf("this cluster does not serve both %s and %s; install Moorage's chart, or correct --apps-group", v1alpha1.GroupVersion, apps)
	}
	return nil
}
