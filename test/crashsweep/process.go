package crashsweep

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/instance"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/machine"
	"moorage.dev/moorage/internal/network"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/volume"
	"moorage.dev/moorage/test/lab"
)

// Kind is a kind that has a controller.
type Kind string

// The kinds.
const (
	Sites        Kind = "ProxmoxSite"
	Tenants      Kind = "ProxmoxTenant"
	AddressPools Kind = "AddressPool"
	VPCs         Kind = "VirtualPrivateCloud"
	Zones        Kind = "ProxmoxNetworkZone"
	Images       Kind = "ProxmoxImage"
	Machines     Kind = "ProxmoxMachine"
	Instances    Kind = "ProxmoxInstance"
	Volumes      Kind = volume.Kind
	Snapshots    Kind = volume.SnapshotKind
)

type controller struct {
	kind Kind
	reconcile.Reconciler
}

// controllers returns those of a new process, each after those that it depends on.
func controllers(c client.Client, spoolDir string) []controller {
	sites := site.NewRegistry(c)
	ledger := &volume.Reconciler{Client: c, APIReader: c, Sites: sites}
	return []controller{
		{Sites, &site.Reconciler{Client: c, Sites: sites}},
		{Tenants, &tenant.Reconciler{Client: c, APIReader: c, Sites: sites}},
		{VPCs, &apps.VPCReconciler{Client: c, APIReader: c}},
		{Zones, &network.Reconciler{Client: c, APIReader: c, Sites: sites}},
		{AddressPools, &ipam.Reconciler{Client: c, APIReader: c}},
		{Images, &image.Reconciler{Client: c, APIReader: c, Sites: sites, SpoolDir: spoolDir}},
		{Instances, &instance.Reconciler{Client: c, APIReader: c}},
		{Machines, &machine.Reconciler{Client: c, APIReader: c, Sites: sites}},
		{Volumes, ledger.For(volume.Kind)},
		{Snapshots, ledger.For(volume.SnapshotKind)},
	}
}

// process is one life of Moorage. It shares no memory with the one before.
type process struct {
	ctx         context.Context
	stop        context.CancelFunc
	transport   http.RoundTripper
	client      client.Client
	controllers []controller
}

// apiTransport is shared, to spare each process a handshake. A test binary has one API server.
var apiTransport struct {
	once sync.Once
	http.RoundTripper
	err error
}

func newProcess(l *lab.Lab) *process {
	apiTransport.once.Do(func() { apiTransport.RoundTripper, apiTransport.err = rest.TransportFor(l.Env.Config) })
	require.NoError(l.T, apiTransport.err)
	p := &process{transport: apiTransport.RoundTripper}
	p.ctx, p.stop = context.WithCancel(l.T.Context())
	c, err := client.New(l.Env.Config, client.Options{HTTPClient: &http.Client{Transport: p}, Scheme: l.Env.Client.Scheme(), Mapper: l.Env.Client.RESTMapper()})
	require.NoError(l.T, err)
	p.client = scoped{Client: c, lab: l.Name}
	p.controllers = controllers(p.client, l.T.TempDir())
	return p
}

func (p *process) stopped() bool { return p.ctx.Err() != nil }

// RoundTrip keeps a stopped process from Kubernetes, whatever context it uses.
func (p *process) RoundTrip(r *http.Request) (*http.Response, error) {
	if p.stopped() {
		return nil, errors.New("the process has stopped")
	}
	return p.transport.RoundTrip(r)
}

// reconcile gives each object of a controller's kind one reconcile.
func (p *process) reconcile(c controller) error {
	group := v1alpha1.GroupVersion
	if c.kind == VPCs {
		group = appsv1.GroupVersion
	}
	list, err := p.client.Scheme().New(group.WithKind(string(c.kind) + "List"))
	if err != nil {
		return err
	}
	if err := p.client.List(p.ctx, list.(client.ObjectList)); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		_, err := c.Reconcile(p.ctx, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(item.(client.Object))})
		return err
	})
}

// scoped lists only one lab's objects, so that runs can share an API server.
type scoped struct {
	client.Client
	lab string
}

func (s scoped) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	kind, err := s.GroupVersionKindFor(list)
	if err != nil {
		return err
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	namespaced, err := apiutil.IsGVKNamespaced(kind, s.RESTMapper())
	if err != nil {
		return err
	}
	options := new(client.ListOptions).ApplyOptions(opts)
	// Only a cache has the controllers' indexes, and they only save work.
	options.FieldSelector, options.Namespace = nil, s.lab
	if !namespaced {
		options.LabelSelector = labels.SelectorFromSet(labels.Set{lab.Label: s.lab})
	}
	return s.Client.List(ctx, list, options)
}
