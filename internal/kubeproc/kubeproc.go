// Package kubeproc runs one Kubernetes control plane in a directory, as supervised processes: etcd, kube-apiserver
// and, if asked for, the controller manager, the scheduler and a tunnel to the workers.
package kubeproc

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"k8s.io/client-go/rest"

	"moorage.dev/moorage/internal/pki"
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
// start: the control plane then runs until Stop. A start that fails halfway leaves nothing running, but one that
// is cancelled leaves the programs for the next, since they may have been serving all along.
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
		if len(cp.processes) > 0 {
			_ = StopOrphans(config.Dir) // those not reached yet; it fails at the first that is ours
		}
		return nil, errors.Join(err, cp.Stop())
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

func (cp *ControlPlane) start(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	c := &cp.config
	for _, dir := range []string{etcdSockets, tunnelSockets} {
		if err := os.MkdirAll(c.path(dir), 0o700); err != nil {
			return err
		}
	}
	// etcd comes first: its lock keeps a second Moorage from rewriting the credentials.
	if err := cp.run(etcd, executable, []string{etcdArgument}); err != nil {
		return err
	}
	if err := c.writeCredentials(time.Now()); err != nil {
		return err
	}
	if err := cp.runIf(c.TunnelPort != 0, tunnelServer, executable, c.tunnelArgs()); err != nil {
		return err
	}
	if cp.client, err = rest.HTTPClientFor(cp.RESTConfig()); err != nil {
		return err
	}
	if err := cp.await(ctx, func() error { _, err := os.Stat(c.path(etcdSocket)); return err }); err != nil {
		return err
	}
	if err := cp.startAPIServer(ctx); err != nil {
		return err
	}
	if c.BeforeControllers != nil {
		if err := c.BeforeControllers(ctx, cp.RESTConfig()); err != nil {
			return err
		}
	}
	return errors.Join(
		cp.runIf(len(c.Controllers) > 0, controllerManager, c.Binaries.ControllerManager, c.controllerManagerFlags()),
		cp.runIf(c.Scheduler, scheduler, c.Binaries.Scheduler, c.schedulerFlags()),
	)
}

func (cp *ControlPlane) startAPIServer(ctx context.Context) error {
	c := &cp.config
	if err := cp.run(apiServer, c.Binaries.APIServer, c.apiServerFlags()); err != nil {
		return err
	}
	if err := cp.await(ctx, func() error { return cp.probe(ctx) }); err != nil {
		if ctx.Err() != nil || cp.processes[len(cp.processes)-1].Stop() != nil {
			return err
		}
		address := net.JoinHostPort(c.ListenAddress.String(), strconv.Itoa(c.Port))
		listener, listenErr := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if errors.Is(listenErr, syscall.EADDRINUSE) {
			return fmt.Errorf("%w; stop the program that listens on %s", ErrPortInUse, address)
		} else if listenErr == nil {
			_ = listener.Close()
		}
		return err
	}
	return pki.WriteFile(c.path(versionFile), []byte(c.Binaries.Version+"\n"))
}

func (cp *ControlPlane) runIf(wanted bool, name, path string, args []string) error {
	if !wanted {
		return process.StopOrphan(cp.config.Dir, name)
	}
	return cp.run(name, path, args)
}

func (cp *ControlPlane) run(name, path string, args []string) error {
	c := &cp.config
	spec := process.Spec{Dir: c.Dir, Name: name, Path: path, Args: args, DieWithParent: c.DieWithParent}
	switch name {
	case etcd:
	case tunnelServer:
		spec.Revision = fmt.Sprintf("%x", sha256.Sum256(c.CA.Cert))
	default:
		// What Kubernetes' programs read only once, and their flags do not show.
		spec.Revision = fmt.Sprintf("%s %s %x", c.Binaries.Version, c.server(), sha256.Sum256(slices.Concat(c.CA.Cert, c.ServiceAccountKey)))
	}
	if c.Confine {
		if err := c.confine(&spec); err != nil {
			return err
		}
	}
	spec.AnyPath = spec.Path == executable // an upgrade of Moorage restarts nothing
	p, err := process.Start(spec)
	if err == nil {
		cp.processes = append(cp.processes, p)
	}
	return err
}

// await polls until check passes, and gives up as soon as a program has exited that the API server needs.
func (cp *ControlPlane) await(ctx context.Context, check func() error) error {
	for {
		err := check()
		if err == nil {
			return nil
		}
		if exit := cp.exited(tunnelServer); exit != nil {
			return exit
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("starting the control plane in %s: %w: %w", cp.config.Dir, ctx.Err(), err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (cp *ControlPlane) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, cp.config.server()+"/readyz", nil)
	if err != nil {
		return err
	}
	response, err := cp.client.Do(request)
	if err == nil {
		_ = response.Body.Close()
		if response.StatusCode == http.StatusOK {
			return nil
		}
		err = errors.New(response.Status)
	}
	return fmt.Errorf("%s is not ready (%w); see the logs in %s", apiServer, err, cp.config.path("logs"))
}
