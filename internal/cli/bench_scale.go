package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"moorage.dev/moorage/examples"
	"moorage.dev/moorage/internal/bench"
	"moorage.dev/moorage/internal/bench/scale"
	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/plane"
	"moorage.dev/moorage/internal/setup"
)

const benchControlPlanes = 5

// benchScale measures one size on a management plane and a simulator of its own.
func (a *app) benchScale(ctx context.Context, size scale.Size, idle time.Duration, report func(string)) (result scale.Result, err error) {
	dir, err := a.stateDir()
	if err != nil {
		return result, err
	}
	management, err := plane.Start(ctx, plane.Options{State: dir, Log: a.startLog(dir, false), WithoutKubeadm: true})
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, management.Err(), management.Stop()) }()
	simulated, err := startSimulation(ctx, simOptions{topology: scale.Topology(), guests: noGuests})
	if err != nil {
		return result, err
	}
	defer simulated.stop()
	if err := simulated.publish(dir); err != nil {
		return result, err
	}
	stage := scale.Stage{Dir: filepath.Join(dir.Path(), "scale"), Management: management.RESTConfig(), Proxmox: simulated.server, Progress: report}
	stage.AddTenant = func(ctx context.Context, t scale.Tenant) error {
		return a.setUpSimulated(ctx, simulated, setup.Request{
			Site: defaultSite, ControlPlaneAddress: "127.0.0.1", Tenant: t.Name, Storage: t.Storage,
			Bridge: t.Bridge, VLAN: t.VLAN, Addresses: t.Addresses, Prefix: t.Prefix, Gateway: t.Gateway,
		}, 0)
	}
	if err := os.MkdirAll(stage.Dir, 0o700); err != nil {
		return result, err
	}
	return scale.Measure(ctx, stage, size, idle)
}

// benchControlPlanes measures copies of the demo's cluster, each with a real control plane.
func (a *app) benchControlPlanes(ctx context.Context) (figures bench.ControlPlaneFigures, err error) {
	var manifests []string
	for i := range benchControlPlanes {
		rename := strings.NewReplacer("name: "+demoName, fmt.Sprint("name: ", demoName, i), "cluster: "+demoName, fmt.Sprint("cluster: ", demoName, i))
		manifests = append(manifests, rename.Replace(examples.Demo))
	}
	documents, err := document.Parse("examples/demo.yaml", strings.NewReader(strings.Join(manifests, "\n---\n")))
	if err != nil {
		return figures, err
	}
	simulated, err := a.startBenchSite(ctx, "none")
	if err != nil {
		return figures, err
	}
	defer func() { err = errors.Join(err, a.stopDemo(simulated)) }()
	began := time.Now()
	if err := a.apply(ctx, documents, applyOptions{wait: true}); err != nil {
		return figures, err
	}
	return bench.SummariseControlPlanes(simulated.dir.Clusters(), time.Since(began))
}
