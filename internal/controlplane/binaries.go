package controlplane

import (
	"context"
	"strings"
	"time"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubebin"
)

// refetchDelay spares the download's source. Programs installed by hand are still found at the next retry.
const refetchDelay = 2 * time.Minute

type failedFetch struct {
	at  time.Time
	err error
}

func (r *Reconciler) binaries(ctx context.Context, s *scope) (kubebin.Binaries, error) {
	version, installed := s.plane.Spec.Version, r.Finder
	installed.Offline = true
	// A cluster keeps its patch release while that is installed, so that a restart is not also an upgrade.
	if current := s.plane.Status.Version; strings.HasPrefix(current, version+".") {
		if found, err := installed.Find(ctx, current); err == nil {
			return found, nil
		}
	}
	found, err := installed.Find(ctx, version)
	if err != nil && !r.Finder.Offline {
		found, err = r.fetch(ctx, s)
	}
	if err != nil {
		return found, condition.Blocked("VersionUnavailable", "%v", err).Polled()
	}
	return found, nil
}

func (r *Reconciler) fetch(ctx context.Context, s *scope) (kubebin.Binaries, error) {
	version := s.plane.Spec.Version
	if failed, ok := r.failedFetches.Load(version); ok && time.Since(failed.(failedFetch).at) < refetchDelay {
		return kubebin.Binaries{}, failed.(failedFetch).err
	}
	finder := r.Finder
	finder.Progress = func(message string) {
		// Progress that cannot be shown is no reason to stop.
		_ = condition.Report(ctx, r.client, s.before, s.plane, condition.Waiting("FetchingKubernetes", "%s", message))
	}
	found, err := finder.Find(ctx, version)
	if err != nil {
		r.failedFetches.Store(version, failedFetch{time.Now(), err})
	}
	return found, err
}
