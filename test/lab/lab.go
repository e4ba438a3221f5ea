// Package lab gives a test a simulated Proxmox site of its own, prepared as `moorage setup` leaves one, and a corner of
// the test binary's API server. A package that uses it needs planetest.Main.
package lab

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/site"
)

const (
	// Label marks a lab's cluster-scoped objects with its name.
	Label = "test.moorage.dev/lab"
	// OperatorToken makes tenants and images.
	OperatorToken = "moorage-operator@pve!moorage"
	// InventoryToken only reads.
	InventoryToken = "moorage-inventory@pve!moorage"
	// TemplatePool is the site's default.
	TemplatePool = "moorage-templates"
	// FirstVMID begins the tenant's range.
	FirstVMID = 1000
	// LastVMID ends it.
	LastVMID = 1099
)

var labs atomic.Int64

// Lab is one site. Its name is also that of its ProxmoxSite, its tenant, its namespace and its image.
type Lab struct {
	T    *testing.T
	Name string
	Env  *planetest.Env
	Sim  *sim.Server
	// Endpoint and Fingerprint are how Site reaches the simulator.
	Endpoint, Fingerprint string
	// Downloads counts the requests for the image.
	Downloads atomic.Int64

	imageURL string
	disk     atomic.Pointer[[]byte]
	// foreign holds the entries of State that are not Moorage's.
	foreign State
}

// New starts a simulator, and stores the least-privilege tokens that Moorage works with. When the test ends, it checks
// that nothing foreign has changed and that each call was made with the right token.
func New(t *testing.T, options sim.Options) *Lab {
	t.Helper()
	l := ForTenants(t, options)
	t.Cleanup(l.checkTokens)
	return l
}

// Bare starts a site that setup has never seen. The test says which tokens Moorage gets, and checks their use.
func Bare(t *testing.T) *Lab {
	t.Helper()
	return start(t, sim.Options{})
}

func start(t *testing.T, options sim.Options) *Lab {
	t.Helper()
	l := &Lab{T: t, Name: fmt.Sprintf("lab%05d", labs.Add(1)), Env: planetest.Shared(t), foreign: State{}}
	var err error
	l.Sim, err = sim.Start(options)
	require.NoError(t, err)
	t.Cleanup(l.Sim.Close)
	l.Endpoint, l.Fingerprint = l.Sim.URL(), l.Sim.Fingerprint()

	l.Publish("first")
	images := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		l.Downloads.Add(1)
		_, _ = w.Write(*l.disk.Load())
	}))
	t.Cleanup(images.Close)
	l.imageURL = images.URL + "/disk.raw"

	system := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.SystemNamespace}}
	require.NoError(t, client.IgnoreAlreadyExists(l.Env.Client.Create(t.Context(), system)))
	l.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: l.Name}})
	t.Cleanup(func() { assert.NoError(t, l.ForeignIntact()) })
	return l
}

func (l *Lab) prepare() {
	ctx := l.T.Context()
	connection, err := proxmox.Connect([]string{l.Endpoint}, proxmox.Trust{Fingerprints: []string{l.Fingerprint}})
	require.NoError(l.T, err)
	admin := connection.As(l.AdminToken())

	templates := v1alpha1.SiteTemplates{Pool: TemplatePool, ImportStorage: "moorage-import"}
	steps, err := site.Preparation(ctx, admin, templates)
	require.NoError(l.T, err)
	for id, rights := range map[string][]site.Right{OperatorToken: site.OperatorRights(templates), InventoryToken: site.InventoryRights()} {
		user, name, _ := strings.Cut(id, "!")
		steps = append(steps, site.UserStep(admin, user, "", "Moorage"))
		steps = append(steps, site.TokenSteps(admin, proxmox.User{ID: user}, name, func(ctx context.Context, token proxmox.Token) error {
			return site.WriteToken(ctx, l.Env.Client, l.SecretOf(id), token)
		})...)
		steps = append(steps, site.GrantSteps(admin, nil, id, rights)...)
	}
	require.NoError(l.T, site.Take(ctx, steps))
}

// Front puts a handler between Moorage and the simulator. It must come before Site.
func (l *Lab) Front(handler http.Handler) {
	front := httptest.NewUnstartedServer(handler)
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	l.T.Cleanup(front.Close)
	l.Endpoint, l.Fingerprint = front.URL, fmt.Sprintf("%x", sha256.Sum256(front.Certificate().Raw))
}

// Publish makes the image's URL serve a raw disk that starts with text, and returns its checksum.
func (l *Lab) Publish(text string) string {
	disk := make([]byte, 64<<10)
	copy(disk, text)
	l.disk.Store(&disk)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(disk))
}

// Pool names the tenant's pool.
func (l *Lab) Pool() string { return "moorage-" + l.Name }
