package platform

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/manager"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
	"moorage.dev/moorage/test/rig"
)

// replica is one `moorage manager`, with the rights that the chart gives it.
type replica struct {
	*rig.Job
	// address is a loopback address of its own.
	address string
}

func giveManagerItsRights(sh *rig.Shell, env *planetest.Env) {
	sh.T.Helper()
	testkit.Program(sh.T, "helm")
	sh.Run(`helm template moorage "$ROOT/deploy/chart" -n moorage-system --set image=unused -s templates/rbac.yaml >rbac.yaml`)
	sh.Run("kubectl --kubeconfig " + env.State.Kubeconfig() + " -n moorage-system apply --validate=false -f rbac.yaml")
	writeManagerKubeconfig(sh, env.State.Kubeconfig())
}

// writeManagerKubeconfig writes manager.kubeconfig, which reaches the same cluster as the chart's ServiceAccount.
func writeManagerKubeconfig(sh *rig.Shell, kubeconfig string) {
	sh.T.Helper()
	token := strings.TrimSpace(sh.Run("kubectl --kubeconfig " + kubeconfig + " -n moorage-system create token moorage-manager"))
	config, err := clientcmd.LoadFromFile(kubeconfig)
	require.NoError(sh.T, err)
	for name := range config.AuthInfos {
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: token}
	}
	require.NoError(sh.T, clientcmd.WriteToFile(*config, filepath.Join(sh.Dir, "manager.kubeconfig")))
}

func startReplica(sh *rig.Shell) replica {
	sh.T.Helper()
	address := testkit.Loopback(sh.T).String()
	r := replica{sh.Start(fmt.Sprintf("moorage manager --kubeconfig manager.kubeconfig --spool-dir . --metrics-address %[1]s:8080 --health-address %[1]s:8081", address)), address}
	r.Says("Standing for election")
	testkit.Eventually(sh.T, func() error { _, err := get(sh.T, "http://"+address+":8081/readyz"); return err })
	return r
}

// cutter passes calls on until a number of clones has begun. From then until release, no call gets its answer.
type cutter struct {
	next         http.Handler
	cut, release chan struct{}

	mu     sync.Mutex
	clones int
}

func (c *cutter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case <-c.release:
		c.next.ServeHTTP(w, r)
		return
	default:
	}
	c.mu.Lock()
	if c.clones > 0 && strings.HasSuffix(r.URL.Path, "/clone") {
		if c.clones--; c.clones == 0 {
			c.next.ServeHTTP(httptest.NewRecorder(), r)
			close(c.cut)
		}
	}
	passes := c.clones > 0
	c.mu.Unlock()
	if passes {
		c.next.ServeHTTP(w, r)
		return
	}
	<-c.release
	panic(http.ErrAbortHandler)
}

func TestKillingTheLeaderMidwayEndsWithExactlyTwentyVMs(t *testing.T) {
	t.Parallel()
	const count = 20
	l, sh := lab.New(t, sim.Options{}), newShell(t)
	wire := &cutter{next: l.Sim.Handler(), cut: make(chan struct{}), release: make(chan struct{}), clones: 12}
	l.Front(wire)
	release := sync.OnceFunc(func() { close(wire.release) })
	defer release()
	giveManagerItsRights(sh, l.Env)
	first := startReplica(sh)
	first.Says("Successfully acquired lease")
	second := startReplica(sh)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the first manager:\n%s\nthe second:\n%s", first.Output(), second.Output())
		}
	})

	site, tenant, image := l.Site(), l.Tenant("shared"), l.Image("shared")
	tenant.Spec.Quota.Guests = new(int32(count))
	l.Create(site, tenant, image)
	l.AwaitReady(site, tenant, image, l.CreateCluster("main"))
	var machines []*v1alpha1.ProxmoxMachine
	for i := range count {
		machines = append(machines, l.CreateMachine(l.Machine(fmt.Sprint("worker-", i))))
	}
	testkit.Eventually(t, func() error {
		select {
		case <-wire.cut:
			return nil
		default:
			return errors.New("too few clones have begun")
		}
	})
	standby := second.scrape(t)
	assert.Equal(t, 0.0, standby.sum("moorage_leader"))
	assert.Equal(t, 0.0, standby.sum("moorage_proxmox_requests_total"), "a replica that stands by leaves Proxmox alone")
	require.Error(t, first.Signal(syscall.SIGKILL))
	begun := lab.Guests(l.Sim)
	require.True(t, len(begun) > 0 && len(begun) < count, "%d VMs is not midway", len(begun))
	release()

	addresses := map[string]bool{}
	for _, machine := range machines {
		l.AwaitReady(machine)
		vm := l.Sim.Snapshot().Guests[int(machine.Spec.Placement.VMID)]
		assert.True(t, vm.Running)
		assert.Contains(t, vm.Config["smbios1"], machine.Spec.ID)
		for _, address := range machine.Status.Addresses {
			addresses[address.Address] = true
		}
	}
	assert.Len(t, lab.Guests(l.Sim), count)
	assert.Len(t, addresses, 2*count, "each has a host name and an address of its own")
	assert.Empty(t, l.Sim.Incidents())

	t.Run("events", func(t *testing.T) { checkEvents(t, l, machines[0]) })
	t.Run("metrics", func(t *testing.T) { checkMetrics(t, l, second, count) })
	t.Run("the log is structured, and no right was missing", func(t *testing.T) {
		for line := range strings.Lines(second.Output()) {
			assert.True(t, json.Valid([]byte(line)), line)
		}
		assert.NotContains(t, first.Output()+second.Output(), "is forbidden")
	})

	// A leader that is asked to stop hands the Lease on, and one that finds it taken exits.
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: manager.LeaseName}}
	require.NoError(t, second.Signal(syscall.SIGTERM))
	require.NoError(t, l.Read(lease))
	assert.Empty(t, ptr.Deref(lease.Spec.HolderIdentity, ""))
	third := startReplica(sh)
	third.Says("Successfully acquired lease")
	require.NoError(t, l.Env.Client.Patch(t.Context(), lease, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"holderIdentity":"another"}}`))))
	third.Says("error: lost the Lease")
	assert.Error(t, third.Signal(0))
}

func checkEvents(t *testing.T, l *lab.Lab, ready *v1alpha1.ProxmoxMachine) {
	stray := l.Machine("stray")
	stray.Spec.Storage = "local-lvm"
	l.CreateMachine(stray)
	for machine, want := range map[string]string{ready.Name: "Normal Ready", stray.Name: "Warning NotGranted storage local-lvm is not granted"} {
		testkit.Eventually(t, func() error {
			var events eventsv1.EventList
			if err := l.Env.Client.List(t.Context(), &events, client.InNamespace(l.Name), client.MatchingFields{"regarding.name": machine}); err != nil {
				return err
			}
			if !slices.ContainsFunc(events.Items, func(e eventsv1.Event) bool { return strings.HasPrefix(e.Type+" "+e.Reason+" "+e.Note, want) }) {
				return fmt.Errorf("%s has no event %q: %v", machine, want, events.Items)
			}
			return nil
		})
	}
}

func TestTheCacheLeavesOutOtherPeoplesSecrets(t *testing.T) {
	t.Parallel()
	env := planetest.Shared(t)
	namespace := env.Namespace(t)
	for _, secret := range []metav1.ObjectMeta{
		{Namespace: namespace, Name: "theirs"},
		{Namespace: namespace, Name: "bootstrap", Labels: map[string]string{clusterv1.ClusterNameLabel: "shop"}},
		{Namespace: v1alpha1.SystemNamespace, Name: namespace},
	} {
		require.NoError(t, env.Client.Create(t.Context(), &corev1.Secret{ObjectMeta: secret}))
	}
	ctx, cancel := context.WithCancel(t.Context())
	mgr, err := manager.New(ctx, env.Config, manager.Options{Log: planetest.Logger(t)})
	require.NoError(t, err)
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, mgr.GetCache().Start(ctx)) })
	defer running.Wait()
	defer cancel()
	require.True(t, mgr.GetCache().WaitForCacheSync(ctx))

	var cached corev1.SecretList
	require.NoError(t, mgr.GetCache().List(ctx, &cached))
	var names []string
	for _, secret := range cached.Items {
		names = append(names, secret.Name)
	}
	assert.Subset(t, names, []string{"bootstrap", namespace})
	assert.NotContains(t, names, "theirs")
	assert.NoError(t, mgr.GetClient().Get(ctx, client.ObjectKey{Namespace: namespace, Name: "theirs"}, &corev1.Secret{}), "by name it can still be read")
}
