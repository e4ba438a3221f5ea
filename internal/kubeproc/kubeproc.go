// Package kubeproc runs one Kubernetes control plane in a directory, as supervised processes: etcd, kube-apiserver
// and, if asked for, the controller manager, the scheduler and a tunnel to the workers.
package kubeproc

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"moorage.dev/moorage/internal/process"
)

const (
	etcd              = "etcd"
	tunnelServer      = "tunnel"
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"

	startTimeout = 5 * time.Minute
	probeTimeout = 20 * time.Second
)

// Programs names a control plane's programs, in the order in which they start.
var Programs = []string{etcd, tunnelServer, apiServer, controllerManager, scheduler}

// ControlPlane is a running control plane.
type ControlPlane struct {
	config       Config
	client       *http.Client
	processes    []*process.Process // in the order they started
	stopRenewing func()
}

// Start returns once the API server is ready and the other programs run. Programs that an earlier Moorage left in
// the directory are adopted if their configuration is unchanged, and else replaced. The context bounds only the
// start: the control plane then runs until Stop. A start that fails stops only the programs that it launched:
// the others may have been serving all along, and are left for the next Start or StopOrphans. One that is cancelled
// leaves them all.
func Start(ctx context.Context, config Config) (*ControlPlane, error) {
	if executable == "" {
		return nil, errors.New("cannot run etcd: main or TestMain must call kubeproc.RunChild first")
	}
	if err := config.complete(); err != nil {
		return nil, err
	}
	if err := config.checkData(); err != nil {
		return nil, err
	}
	cp := &ControlPlane{config: config, stopRenewing: func() {}}
	if err := cp.start(ctx); err != nil {
		if ctx.Err() != nil && !config.DieWithParent {
			cp.Detach()
			return nil, err
		}
		return nil, errors.Join(err, cp.stopLaunched())
	}
	renewing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var renewer sync.WaitGroup
	renewer.Go(func() { cp.config.keepRenewing(renewing) })
	cp.stopRenewing = func() { cancel(); renewer.Wait() }
	return cp, nil
}

// StopOrphans stops whatever an earlier Moorage left running in dir.
func StopOrphans(dir string) error {
	for _, name := range slices.Backward(Programs) {
		if err := process.StopOrphan(dir, name); err != nil {
			return err
		}
	}
	return nil
}

// Running reports whether any of a control plane's programs runs in dir.
func Running(dir string) bool {
	return slices.ContainsFunc(Programs, func(name string) bool { return process.RunsIn(dir, name) })
}

// RESTConfig returns an administrator's client configuration. Clients made from it pick up renewed certificates.
func (cp *ControlPlane) RESTConfig() *rest.Config {
	return &rest.Config{
		Host: cp.config.server(),
		TLSClientConfig: rest.TLSClientConfig{
			CAData: cp.config.CA.Cert, CertFile: cp.config.path(adminFile), KeyFile: cp.config.path(adminFile),
		},
		QPS:   -1,                 // the API server's priority and fairness does the limiting
		Proxy: http.ProxyURL(nil), // never through the environment's proxy
	}
}

// Health returns nil while the data is in place, every program runs and the API server says that it is ready.
func (cp *ControlPlane) Health(ctx context.Context) error {
	// etcd goes on serving from deleted files, and all is lost when it stops.
	if err := cmp.Or(checkDataKept(cp.config.Dir, true), cp.exited()); err != nil {
		return err
	}
	return cp.probe(ctx)
}

func (cp *ControlPlane) exited(except ...string) error {
	for _, p := range cp.processes {
		if err := p.Err(); err != nil && !slices.Contains(except, p.Name()) {
			return err
		}
	}
	return nil
}

// Stop ends the programs, etcd last, and keeps their data.
func (cp *ControlPlane) Stop() error {
	cp.stopRenewing()
	var errs []error
	for _, p := range slices.Backward(cp.processes) {
		errs = append(errs, p.Stop())
	}
	return errors.Join(errs...)
}

// Detach leaves the programs running for a later Start to adopt. Do not call Stop afterwards.
func (cp *ControlPlane) Detach() {
	cp.stopRenewing()
	for _, p := range cp.processes {
		p.Detach()
	}
}
