package provider

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/test/lab"
)

var creations = []scenario{
	{name: "three clusters and an outsider race for VMIDs", run: raceForVMIDs},
	{name: "guests that the tenant cannot see win the race", run: loseToUnseenGuests},
	{name: "clones on one LVM storage", sim: sim.Options{Topology: lab.WithStorages(sim.Storage{Name: "san", Type: "lvm", Shared: true})}, run: cloneOnLVM},
	{name: "restore from a backup", run: restore},
	{name: "the seed's upload fails twice", run: func(s *scene) {
		s.up(shared)
		s.Sim.ResetCalls()
		s.Sim.Inject(sim.Fault{Path: "/upload$", Count: 1, TaskError: "failed to stat '/var/tmp/pveupload-5f2c'"})
		s.Sim.Inject(sim.Fault{Path: "/upload$", Count: 1, Drop: sim.DropBefore})
		machine := s.Machine("worker")
		machine.Spec.Hosts = []string{"pve2"}
		s.runs(s.CreateMachine(machine))
		upload, vm := "POST /nodes/pve2/storage/moorage-seed-"+s.Name+"/upload", vmPath(machine)
		writes := s.Writes()
		require.Len(s.T, writes, 8)
		assert.Equal(s.T, []string{upload, upload, upload, "POST " + vm + "/config"}, writes[1:5])
		assert.Equal(s.T, "POST "+vm+"/status/start", writes[7])
	}},
	{name: "the uploaded seed is not there", sim: sim.Options{Guests: &booted}, run: loseTheSeed},
	{name: "the operator's token is the site's only one", run: func(s *scene) {
		site := s.Site()
		site.Spec.InventoryTokenSecret = ""
		machine := s.askWith(site, s.Tenant(local), s.Image(local))
		s.Shows(site, "MissingPrivilege", "pveum acl modify / --roles MoorageInventory")
		s.Admin("PUT", "/access/acl", "path", "/", "roles", "MoorageInventory", "users", "moorage-operator@pve", "tokens", lab.OperatorToken)
		s.runs(machine)
	}},
}

// cloneTarget reads the new VMID from a request, and leaves its body to be read again.
func cloneTarget(r *http.Request) int {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	params, _ := url.ParseQuery(string(body))
	vmid, _ := strconv.Atoi(params.Get("newid"))
	return vmid
}

func loseToUnseenGuests(s *scene) {
	var clones atomic.Int64
	s.Front(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/clone") {
			switch vmid := cloneTarget(r); clones.Add(1) {
			case 1:
				s.Foreign(func() { s.RunVM("pve3", vmid) })
			case 2:
				s.Foreign(func() { s.Sim.AddContainer(sim.Container{VMID: vmid, Host: "pve1", Running: true}) })
			}
		}
		s.Sim.Handler().ServeHTTP(w, r)
	}))
	s.up(shared)
	assert.EqualValues(s.T, lab.FirstVMID+2, s.running("worker").Spec.Placement.VMID)
	assert.EqualValues(s.T, 3, clones.Load())
}

// loseTheSeed removes an upload whose task ended well, just before it is imported.
func loseTheSeed(s *scene) {
	var once sync.Once
	s.Front(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/qemu/1000/config") {
			once.Do(func() {
				for _, volume := range s.Sim.Snapshot().Volumes {
					if storage, _, _ := strings.Cut(volume.ID, ":"); storage == "moorage-seed-"+s.Name {
						s.Admin("DELETE", "/nodes/"+volume.Host+"/storage/"+storage+"/content/"+volume.ID)
					}
				}
			})
		}
		s.Sim.Handler().ServeHTTP(w, r)
	}))
	s.up(shared)
	s.Sim.ResetCalls()
	s.contains(s.seed(s.ask("worker")), "bootstrap-secret")
	assert.Len(s.T, s.Calls("/upload"), 2)
	assert.Len(s.T, s.Calls("/status/start"), 1)
}

func raceForVMIDs(s *scene) {
	var oneCall sync.Mutex
	var stolen int
	s.Front(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		oneCall.Lock()
		defer oneCall.Unlock()
		if stolen == 0 && strings.HasSuffix(r.URL.Path, "/clone") {
			stolen = cloneTarget(r)
			// In the tenant's pool nothing but the stamp protects it.
			s.Foreign(func() { s.RunVM("pve1", stolen, "pool", s.Pool()) })
		}
		s.Sim.Handler().ServeHTTP(w, r)
	}))
	s.up(shared)
	var machines []*v1alpha1.ProxmoxMachine
	for _, cluster := range []string{"a", "b", "c"} {
		s.CreateCluster(cluster)
		for i := range 5 {
			machine := s.Machine(fmt.Sprint(cluster, i))
			machine.Labels[clusterv1.ClusterNameLabel] = cluster
			machines = append(machines, s.CreateMachine(machine))
		}
	}
	s.runs(machines...)
	addresses := map[string]bool{}
	for _, machine := range machines {
		addresses[machine.Status.Addresses[1].Address] = true
	}
	assert.Len(s.T, addresses, len(machines))
	assert.Len(s.T, s.Sim.Snapshot().Guests, len(machines)+2, "the machines, the template and the outsider's VM")
}

func cloneOnLVM(s *scene) {
	site := s.Site()
	site.Spec.Limits.TasksPerStorage = 2
	s.upWith(site, s.Tenant("san"), s.Image("san"))
	hold := make(chan struct{})
	s.Sim.Inject(sim.Fault{Path: "/clone$", Count: 1, HoldTask: hold, TaskError: "clone failed: can't lock file '/var/lock/pve-manager/pve-storage-san' - got timeout"})
	s.Sim.Inject(sim.Fault{Path: "/clone$", HoldTask: hold})
	machines := []*v1alpha1.ProxmoxMachine{s.ask("a"), s.ask("b"), s.ask("c"), s.ask("d")}
	for _, machine := range machines {
		s.Shows(machine, "Creating")
	}
	s.AwaitCalls("/clone", 2)
	assert.Len(s.T, s.Calls("/clone"), 2, "clones in flight")
	close(hold)
	s.runs(machines...)
	assert.Len(s.T, s.Calls("/clone"), 5)
	assert.Len(s.T, s.Sim.Snapshot().Volumes, 1+2*len(machines), "the template's disk, and each machine's disk and seed")
}

func restore(s *scene) {
	s.up(shared)
	machine := s.running("worker")
	status, vm := machine.Status, s.vm(machine)
	key := s.Named("worker-net0")
	claim, address := &ipamv1.IPAddressClaim{ObjectMeta: key}, &ipamv1.IPAddress{ObjectMeta: key}
	for _, object := range []client.Object{machine, claim, address} {
		s.Edit(object, func() { object.SetAnnotations(map[string]string{clusterv1.PausedAnnotation: ""}) })
		s.Edit(object, func() { object.SetFinalizers(nil) })
		require.NoError(s.T, client.IgnoreNotFound(s.Env.Client.Delete(s.T.Context(), object)))
	}
	s.awaitNone(&ipamv1.IPAddressList{}, client.InNamespace(s.Name))
	s.AwaitGone(machine)
	s.Sim.ResetCalls()

	saved := func(m metav1.ObjectMeta) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name, Labels: m.Labels}
	}
	restored := &v1alpha1.ProxmoxMachine{ObjectMeta: saved(machine.ObjectMeta), Spec: machine.Spec}
	s.Create(restored,
		&ipamv1.IPAddress{ObjectMeta: saved(address.ObjectMeta), Spec: address.Spec},
		&ipamv1.IPAddressClaim{ObjectMeta: saved(claim.ObjectMeta), Spec: claim.Spec})
	s.runs(restored)
	restored.Status.Conditions = status.Conditions
	assert.Equal(s.T, status, restored.Status)
	assert.Equal(s.T, vm, s.vm(restored))
	assert.Empty(s.T, s.Writes())
}
