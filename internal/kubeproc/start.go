package kubeproc

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"syscall"
	"time"

	"k8s.io/client-go/rest"

	"moorage.dev/moorage/internal/process"
	"moorage.dev/moorage/internal/safefile"
	"moorage.dev/moorage/internal/tcp"
)

// stopLaunched undoes a failed start.
func (cp *ControlPlane) stopLaunched() error {
	var errs []error
	for _, p := range slices.Backward(cp.processes) {
		if p.Adopted() {
			p.Detach()
		} else {
			errs = append(errs, p.Stop())
		}
	}
	return errors.Join(errs...)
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
	if err := errors.Join(c.noteConfinement(), c.writeCredentials(c.Clock.Now())); err != nil {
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
		if server := cp.processes[len(cp.processes)-1]; ctx.Err() != nil || server.Adopted() || server.Stop() != nil {
			return err
		}
		if port := uint16(c.Port); errors.Is(tcp.TryListen(ctx, c.ListenAddress, port), syscall.EADDRINUSE) {
			return fmt.Errorf("%w; stop the program that listens on %s", ErrPortInUse, netip.AddrPortFrom(c.ListenAddress, port))
		}
		return err
	}
	return safefile.Keep(c.path(VersionFile), []byte(c.Binaries.Version+"\n"))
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
