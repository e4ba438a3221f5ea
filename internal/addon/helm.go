package addon

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
	"time"

	"helm.sh/helm/v4/pkg/action"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/klog/v2"

	"moorage.dev/moorage/internal/condition"
)

const (
	// ownerLabel is on the records of a release that Moorage made, and holds the ClusterAddon's name.
	ownerLabel = "moorage.dev/addon"
	maxHistory = 5
	// hookTimeout is the only wait for anything to run, and only a chart with hooks has it.
	hookTimeout        = time.Minute
	patientHookTimeout = 10 * time.Minute
)

func (j *job) hookTimeout() time.Duration {
	if j.Patient {
		return patientHookTimeout
	}
	return hookTimeout
}

// run does the job in this process, which must be a child.
func (j *job) run() error {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	klog.LogToStderr(false)
	klog.SetOutput(io.Discard)

	cluster, err := j.Server.connect(j.Spec.TargetNamespace)
	if err != nil {
		return err
	}
	if _, err := cluster.discovery.ServerVersion(); err != nil {
		return condition.Blocked(reasonUnreachable, "the cluster's API server does not answer: %v", err).Polled()
	}
	helm := action.NewConfiguration()
	if err := helm.Init(cluster, j.Spec.TargetNamespace, "secret"); err != nil {
		return err
	}
	last, err := lastRelease(helm, j.Spec.ReleaseName)
	if err != nil {
		return err
	}
	ours := last != nil && last.Labels[ownerLabel] == j.Owner
	switch {
	case j.Remove && ours:
		return j.uninstall(helm)
	case j.Remove:
		return nil
	case last != nil && !ours:
		return condition.Blocked("NameTaken", "the cluster has another Helm release named %s in %s; uninstall it, or switch this add-on off",
			j.Spec.ReleaseName, j.Spec.TargetNamespace).Polled()
	}
	return j.converge(helm, last)
}

// lastRelease returns the newest revision, or nil if there is none.
func lastRelease(helm *action.Configuration, name string) (*releasev1.Release, error) {
	record, err := helm.Releases.Last(name)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading Helm's records of %s: %w", name, err)
	}
	last, ok := record.(*releasev1.Release)
	if !ok || last.Info == nil || last.Chart == nil || last.Chart.Metadata == nil {
		return nil, fmt.Errorf("the newest record of release %s is damaged; delete its Secret sh.helm.release.v1.%[1]s.* in the cluster", name)
	}
	return last, nil
}

func (j *job) converge(helm *action.Configuration, last *releasev1.Release) error {
	values := map[string]any{}
	if j.Spec.Values != nil {
		if err := json.Unmarshal(j.Spec.Values.Raw, &values); err != nil {
			return fmt.Errorf("reading the values: %w", err)
		}
	}
	if last != nil && last.Info.Status == common.StatusDeployed && j.asksFor(last.Chart) &&
		(len(values)+len(last.Config) == 0 || reflect.DeepEqual(values, last.Config)) {
		return nil
	}
	if j.Archive == nil {
		return condition.Waiting(reasonNeedsChart, "the chart is needed")
	}
	chart, err := loader.LoadArchive(bytes.NewReader(j.Archive))
	if err == nil && !j.asksFor(chart) {
		err = fmt.Errorf("it holds %s %s", chart.Metadata.Name, chart.Metadata.Version)
	}
	if err != nil {
		return unavailable(j.Spec.Chart, err)
	}
	if err := j.apply(helm, last, chart, values); err != nil {
		return condition.Blocked("HelmFailed", "cannot apply %s %s; check its values: %v", chart.Metadata.Name, chart.Metadata.Version, err).Polled()
	}
	return nil
}

func (j *job) asksFor(chart *chartv2.Chart) bool {
	return chart.Metadata.Name == j.Spec.Chart.Name && chart.Metadata.Version == j.Spec.Chart.Version
}

func (j *job) apply(helm *action.Configuration, last *releasev1.Release, chart *chartv2.Chart, values map[string]any) error {
	if last == nil {
		return j.install(helm, chart, values)
	}
	// Helm goes on only from these two states. Any other was left by an operation that is over, since a cluster has one at a time.
	if status := last.Info.Status; status != common.StatusDeployed && status != common.StatusFailed {
		last.SetStatus(common.StatusFailed, "Interrupted while "+status.String())
		if err := helm.Releases.Update(last); err != nil {
			return err
		}
	}
	if j.Patient {
		// An upgrade would leave out the hooks of the install.
		if _, err := helm.Releases.Deployed(j.Spec.ReleaseName); errors.Is(err, driver.ErrNoDeployedReleases) {
			return j.install(helm, chart, values)
		} else if err != nil {
			return err
		}
	}
	return j.upgrade(helm, chart, values)
}

func (j *job) install(helm *action.Configuration, chart *chartv2.Chart, values map[string]any) error {
	install := action.NewInstall(helm)
	install.ReleaseName, install.Namespace, install.CreateNamespace = j.Spec.ReleaseName, j.Spec.TargetNamespace, true
	install.Labels = map[string]string{ownerLabel: j.Owner}
	install.WaitStrategy, install.Timeout = kube.HookOnlyStrategy, j.hookTimeout()
	install.ForceConflicts, install.Replace = true, j.Patient
	_, err := install.Run(chart, values)
	return err
}

// upgrade never rolls back or reuses values: nothing that the cluster has stored is rendered.
func (j *job) upgrade(helm *action.Configuration, chart *chartv2.Chart, values map[string]any) error {
	upgrade := action.NewUpgrade(helm)
	upgrade.Namespace, upgrade.MaxHistory = j.Spec.TargetNamespace, maxHistory
	upgrade.Labels = map[string]string{ownerLabel: j.Owner}
	upgrade.WaitStrategy, upgrade.Timeout = kube.HookOnlyStrategy, j.hookTimeout()
	upgrade.ResetValues, upgrade.ForceConflicts, upgrade.CleanupOnFail = true, true, true
	_, err := upgrade.Run(j.Spec.ReleaseName, chart, values)
	return err
}

func (j *job) uninstall(helm *action.Configuration) error {
	uninstall := action.NewUninstall(helm)
	uninstall.WaitStrategy, uninstall.Timeout = kube.HookOnlyStrategy, j.hookTimeout()
	if _, err := uninstall.Run(j.Spec.ReleaseName); err != nil {
		return condition.Blocked("HelmFailed", "cannot remove release %s; uninstall it with helm in the cluster: %v", j.Spec.ReleaseName, err).Polled()
	}
	return nil
}
