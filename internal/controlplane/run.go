package controlplane

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubeproc"
)

// fingerprint covers what a change of spec or Secrets can alter.
func fingerprint(c kubeproc.Config) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", []any{
		c.Dir, c.Binaries, c.ListenAddress, c.AdvertiseAddress, strconv.Itoa(c.TunnelPort), c.SANs, c.ServiceCIDR, c.DNSDomain,
		c.CA.Cert, c.ServiceAccountKey, c.APIServerFlags, c.ControllerManagerFlags,
	})))
}

// run makes the spec's configuration the one that runs. If that fails for a cluster that was running, it returns the cluster, back on
// its earlier configuration, together with the error.
func (r *Reconciler) run(ctx context.Context, s *scope, id *identity) (*instance, error) {
	key := client.ObjectKeyFromObject(s.plane)
	previous := r.instances.get(key)
	if previous != nil && previous.config.Dir != r.directory(s.plane) { // a new object under an old name
		if err := r.stop(key); err != nil {
			return nil, err
		}
		previous = nil
	}
	config, err := r.configure(ctx, s, id)
	if err != nil {
		return previous, err
	}
	rejection, err := rejected(config)
	if err != nil {
		return previous, err
	}
	if rejection == nil {
		return r.apply(ctx, s, previous, config)
	}
	config.Binaries, config.APIServerFlags = rejection.Binaries, rejection.Flags
	running, err := r.apply(ctx, s, previous, config)
	return running, cmp.Or(err, rejection.problem())
}

func (r *Reconciler) apply(ctx context.Context, s *scope, previous *instance, config kubeproc.Config) (*instance, error) {
	if previous != nil {
		switch fingerprint(config) {
		case fingerprint(previous.config):
			previous.failedChange = ""
			return previous, nil
		case previous.failedChange:
			return previous, previous.failure
		}
	}
	// A blocked cluster goes on saying why while it is retried.
	if problem := condition.Of(s.plane); problem == nil || problem.Progress {
		starting := condition.Waiting("Starting", "starting Kubernetes %s", config.Binaries.Version)
		if err := condition.Report(ctx, r.client, s.before, s.plane, starting); err != nil {
			return previous, err
		}
	}
	if previous == nil {
		return r.start(ctx, s, config)
	}
	return r.replace(ctx, s, previous, config)
}

// replace restarts only the programs whose configuration differs.
func (r *Reconciler) replace(ctx context.Context, s *scope, previous *instance, config kubeproc.Config) (*instance, error) {
	r.instances.remove(client.ObjectKeyFromObject(s.plane))
	previous.unwatch()
	previous.plane.Detach()
	next, failure := r.start(ctx, s, config)
	if failure == nil {
		return next, nil
	}
	if ctx.Err() != nil {
		return nil, failure
	}
	earlier := previous.config
	earlier.RequireData = true
	restored, err := r.start(ctx, s, earlier)
	if err != nil {
		return nil, failure
	}
	restored.failedChange, restored.failure = fingerprint(config), reject(config, earlier, failure)
	return restored, restored.failure
}
