package talosguest

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
)

// privatePort is where the real API server listens, at the address of the member that runs it.
const privatePort = 16443

// apiServer is one that is ready.
type apiServer struct {
	address netip.AddrPort
	admin   kubernetes.Interface
}

// hostKubernetes runs etcd, the API server and the controller manager, until one of them fails or ctx ends.
// There is no scheduler, since no pod could run.
func (p *controlPlane) hostKubernetes(ctx context.Context) error {
	c := p.disk.etcd.Load()
	c.hosting.Lock()
	defer c.hosting.Unlock()
	bin, err := p.findPrograms(ctx)
	if err != nil {
		return err
	}
	api := &apiServer{address: netip.AddrPortFrom(p.address, privatePort)}
	if api.admin, err = p.writeFiles(c.dir, "https://"+api.address.String()); err != nil {
		return err
	}
	store, err := embed.StartEtcd(etcdConfig(c.dir))
	if err != nil {
		return fmt.Errorf("starting etcd: %w", err)
	}
	defer store.Close()
	defer p.all.change(func() { c.api = nil })

	programs, ctx := errgroup.WithContext(ctx)
	programs.Go(func() error { return runProgram(ctx, c.dir, filepath.Join(bin, "kube-apiserver"), p.apiServerFlags()) })
	programs.Go(func() error {
		for api.admin.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() != nil {
			if !sleep(ctx, 200*time.Millisecond) {
				return ctx.Err()
			}
		}
		if err := p.applyManifests(ctx, api.admin); err != nil {
			return err
		}
		p.all.change(func() { c.api = api })
		p.printf("the API server is ready")
		return runProgram(ctx, c.dir, filepath.Join(bin, "kube-controller-manager"), p.controllerManagerFlags())
	})
	return programs.Wait()
}

// findPrograms stands for pulling the images. Any patch release of the minor will do.
func (p *controlPlane) findPrograms(ctx context.Context) (dir string, err error) {
	version, err := p.config.Cluster.APIServer.minor()
	if err != nil {
		return "", err
	}
	if p.all.findKubernetes != nil {
		return p.all.findKubernetes(ctx, version)
	}
	path, err := exec.LookPath("kube-apiserver")
	return filepath.Dir(path), err
}

func etcdConfig(dir string) *embed.Config {
	config := embed.NewConfig()
	config.Dir, config.LogLevel, config.EnableGRPCGateway, config.UnsafeNoFsync = filepath.Join(dir, "etcd"), "fatal", false, true
	config.ListenClientUrls, config.ListenPeerUrls = []url.URL{{Scheme: "unix", Path: filepath.Join(dir, "etcd.sock")}}, nil
	config.AdvertiseClientUrls, config.AdvertisePeerUrls = []url.URL{{Scheme: "unix", Host: "unused:1"}}, []url.URL{{Scheme: "unix", Host: "unused:2"}}
	config.InitialCluster, config.ElectionMs = config.InitialClusterFromName(config.Name), 5*config.TickMs
	return config
}

// runProgram returns why a program has ended. It is killed, as by a loss of power, when ctx ends.
func runProgram(ctx context.Context, dir, path string, flags map[string]string) error {
	output := &console{}
	cmd := exec.CommandContext(ctx, path, assignments("--", flags)...)
	cmd.Dir, cmd.Stderr, cmd.Env, cmd.SysProcAttr = dir, output, []string{}, diesWithParent()
	err := cmd.Run()
	lines := output.snapshot()
	// What follows the time and place of a log line stays the same from one attempt to the next.
	last := strings.Join(lines[max(0, len(lines)-1):], "")
	if _, message, logged := strings.Cut(last, "] "); logged {
		last = message
	}
	return fmt.Errorf("%s ended (%w): %s", filepath.Base(path), err, last)
}
