// Package sanity runs Kubernetes' CSI conformance suite against the real controller service on a simulated Proxmox,
// and the real node plugin on loop devices.
package sanity

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/kubernetes-csi/csi-test/v5/pkg/sanity"
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/csinode/nodetest"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/internal/volume"
	"moorage.dev/moorage/test/lab"
)

func TestMain(m *testing.M) { planetest.Main(m) }

func TestSanity(t *testing.T) {
	testkit.Root(t)
	var service *csi.Service
	planetest.Shared(t).Manager(t, func(mgr ctrl.Manager) error {
		c, live := mgr.GetClient(), mgr.GetAPIReader()
		sites := site.NewRegistry(c)
		service = &csi.Service{Client: c, APIReader: live, Sites: sites}
		return errors.Join(
			lab.MachineControllers(t, mgr, sites),
			(&volume.Reconciler{Client: c, APIReader: live, Sites: sites}).SetupWithManager(mgr),
			service.SetupWithManager(mgr),
		)
	})
	l := lab.New(t, sim.Options{})
	l.Create(l.Site(), l.Tenant("shared"), l.Image("shared"))
	l.CreateCluster("main")
	worker := l.CreateMachine(l.Machine("worker"))
	l.AwaitReady(worker)
	before := l.Sim.Snapshot().Volumes

	node := nodetest.Start(t, worker.Spec.ID)
	bus := &bus{sim: l.Sim, vmid: int(worker.Spec.Placement.VMID), node: node, dir: t.TempDir()}
	server := grpc.NewServer(grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		defer func() { assert.NoError(t, bus.follow()) }()
		return handle(ctx, request)
	}))
	controller := service.For(client.ObjectKey{Namespace: l.Name, Name: "main"})
	spec.RegisterControllerServer(server, controller)
	spec.RegisterIdentityServer(server, controller)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", filepath.Join(node.Dir, "controller.sock"))
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	for _, access := range []string{"mount", "block"} {
		config := sanity.NewTestConfig()
		config.Address, config.ControllerAddress = "unix://"+node.Endpoint, "unix://"+listener.Addr().String()
		config.TargetPath, config.StagingPath = filepath.Join(node.Dir, "pod"), filepath.Join(node.Dir, "staged")
		config.TestVolumeAccessType, config.TestVolumeSize, config.TestVolumeExpandSize = access, 64<<20, 128<<20
		config.TestNodeVolumeAttachLimit, config.IdempotentCount = access == "mount", 2
		ginkgo.Describe(access, func() { t.Cleanup(sanity.GinkgoTest(&config).Finalize) })
	}
	gomega.RegisterFailHandler(ginkgo.Fail)
	suite, reporter := ginkgo.GinkgoConfiguration()
	suite.RandomSeed, reporter.NoColor, reporter.SilenceSkips = 1, true, true
	suite.SkipStrings = []string{`block .*Controller Server`} // The controller treats both alike.
	ginkgo.RunSpecs(t, "csi-sanity", suite, reporter)

	assert.Empty(t, node.Mounts())
	assert.Equal(t, before, l.Sim.Snapshot().Volumes)
}

// bus gives the node what the simulated VM has: a loop device for each drive with a WWN, of that disk's size.
type bus struct {
	sim  *sim.Server
	vmid int
	node *nodetest.Node
	dir  string
	mu   sync.Mutex
}

var driveWithWWN = regexp.MustCompile(`^([^,]+),.*\bwwn=(\w+)`)

func (b *bus) follow() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	state, sizes, present := b.sim.Snapshot(), map[string]int64{}, map[string]bool{}
	for _, disk := range state.Volumes {
		sizes[disk.ID] = disk.Size
	}
	var errs []error
	for _, value := range state.Guests[b.vmid].Config {
		if match := driveWithWWN.FindStringSubmatch(value); match != nil {
			path := filepath.Join(b.dir, match[2])
			file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
			errs = append(errs, err, file.Truncate(sizes[match[1]]), file.Close())
			_, err = b.node.Plug(path, match[2])
			present[path], errs = true, append(errs, err)
		}
	}
	paths, err := filepath.Glob(filepath.Join(b.dir, "*"))
	for _, path := range paths {
		if !present[path] {
			errs = append(errs, b.node.Unplug(path))
		}
	}
	return errors.Join(append(errs, err)...)
}
