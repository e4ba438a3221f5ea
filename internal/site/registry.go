package site

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

const (
	siteNotFoundReason = "SiteNotFound"
	handedOverReason   = "HandedOver"
	// UninstallingReason says that the controllers have stopped working on a site for good.
	UninstallingReason = "Uninstalling"
)

// Registry opens sites, and keeps what they share between reconciles.
type Registry struct {
	// VMIDs is shared by all who make guests for tenants.
	VMIDs VMIDs
	// Observer, if set, returns who is told of a site's calls and tasks.
	Observer func(site string) proxmox.Observer

	reader client.Reader

	mu       sync.Mutex
	links    map[string]*link
	states   map[string]*state
	watchers []func(context.Context, Change)
}

type settings struct {
	endpoints         []string
	trust             proxmox.Trust
	operator, auditor proxmox.Token
}

// NewRegistry reads sites and their Secrets through reader.
func NewRegistry(reader client.Reader) *Registry {
	return &Registry{reader: reader, links: map[string]*link{}, states: map[string]*state{}}
}

// Open returns a site by name, whether or not it is Ready. It makes no call to Proxmox.
func (r *Registry) Open(ctx context.Context, name string) (*Site, error) {
	object := &v1alpha1.ProxmoxSite{}
	err := r.reader.Get(ctx, client.ObjectKey{Name: name}, object)
	switch {
	case apierrors.IsNotFound(err):
		return nil, condition.Blocked(siteNotFoundReason, "there is no ProxmoxSite %s; run `moorage setup`, or apply one", name).Polled()
	case err != nil:
		return nil, err
	case object.Spec.InstallationID == "":
		return nil, sitePending(name)
	}
	return r.open(ctx, object)
}

func sitePending(name string) error {
	return condition.Waiting("SitePending", "ProxmoxSite %s has not been looked at yet", name).Polled()
}

// OpenReady returns a site if it is Ready, and otherwise its problem.
func (r *Registry) OpenReady(ctx context.Context, name string) (*Site, error) {
	s, err := r.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return s, condition.Needs("ProxmoxSite", s.Object)
}

// OpenForCleanup returns nil if the site does not exist. A site outlives all that uses it, so then nothing was made there.
// It does the same for a site that was handed over or is being uninstalled, where nothing is this plane's to remove.
func (r *Registry) OpenForCleanup(ctx context.Context, name string) (*Site, error) {
	s, err := r.Open(ctx, name)
	if err != nil && slices.Contains([]string{siteNotFoundReason, handedOverReason, UninstallingReason}, condition.From(err).Reason) {
		return nil, nil
	}
	return s, err
}

func (r *Registry) open(ctx context.Context, object *v1alpha1.ProxmoxSite) (*Site, error) {
	if object.HandedOver() {
		return nil, condition.Blocked(handedOverReason, "ProxmoxSite %s was handed over to another management plane; use that one", object.Name).Polled()
	}
	if err := CheckInstalled(object); err != nil {
		r.halt(object.Name)
		return nil, err
	}
	spec := object.Spec
	wanted := settings{endpoints: spec.Endpoints, trust: Trust(spec.TLS)}
	var err error
	if spec.OperatorTokenSecret != "" {
		if wanted.operator, err = ReadToken(ctx, r.reader, spec.OperatorTokenSecret); err != nil {
			return nil, err
		}
	}
	if wanted.auditor, err = ReadToken(ctx, r.reader, cmp.Or(spec.InventoryTokenSecret, spec.OperatorTokenSecret)); err != nil {
		return nil, err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	current := r.links[object.Name]
	if current == nil || !reflect.DeepEqual(current.settings, wanted) {
		connection, err := proxmox.Connect(wanted.endpoints, wanted.trust)
		if err != nil {
			return nil, condition.Blocked("InvalidSite", "%v", err).Polled()
		}
		if r.Observer != nil {
			connection.Observe(r.Observer(object.Name))
		}
		current = &link{settings: wanted, connection: connection}
		r.links[object.Name] = current
	}
	shared := r.states[object.Name]
	if shared == nil {
		shared = &state{notify: r.notify}
		r.states[object.Name] = shared
	}
	shared.limiter.setLimits(spec.Limits)
	s := &Site{Object: object, link: current, state: shared}
	s.Auditor = current.connection.As(wanted.auditor).Outliving(&shared.keyring, nil).Guarded(s.MayWrite)
	s.Operator = s.As(wanted.operator)
	if !s.HasOperator() {
		s.Operator = current.connection.Refusing(ErrNoOperator)
	}
	return s, nil
}

// Trust returns a site's TLS settings as the client takes them.
func Trust(tls v1alpha1.SiteTLS) proxmox.Trust {
	return proxmox.Trust{CA: tls.CA, Fingerprints: tls.Fingerprints, Insecure: tls.InsecureSkipVerify}
}

func (r *Registry) forget(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.links, name)
	delete(r.states, name)
}

// Changes is a controller's source of reconciles for what changes in any site's inventory. affected must not read the inventory.
func (r *Registry) Changes(affected func(context.Context, Change) []reconcile.Request) source.Source {
	return source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.watchers = append(r.watchers, func(ctx context.Context, change Change) {
			for _, request := range affected(ctx, change) {
				queue.Add(request)
			}
		})
		return nil
	})
}

func (r *Registry) notify(ctx context.Context, change Change) {
	r.mu.Lock()
	watchers := r.watchers
	r.mu.Unlock()
	for _, watcher := range watchers {
		watcher(ctx, change)
	}
}
