package manager

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"moorage.dev/moorage/api/v1alpha1"
)

// LeaseName names the Lease, in Moorage's namespace, whose holder runs the controllers.
const LeaseName = "moorage-manager"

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
