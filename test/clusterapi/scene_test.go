package clusterapi

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

const mainCluster = "main"

type scene struct {
	*lab.Lab
	// second is the plane to move to. Its API server also stands in for those of the workload clusters.
	second *planetest.Env
	// address gives those of the tenant's subnet. It is on loopback, since Cluster API dials a cluster's endpoint.
	address func(last byte) string
}

func newScene(t *testing.T, second *planetest.Env) *scene {
	s := &scene{Lab: lab.New(t, sim.Options{}), second: second, address: lab.LoopbackSubnet(t)}
	tenant, image := s.Tenant("shared"), s.Image("shared")
	tenant.Spec.Networks[0].Addressing = v1alpha1.Addressing{Addresses: []string{s.address(10) + "-" + s.address(50)}, Prefix: 24, Gateway: s.address(1)}
	s.Create(s.Site(), tenant, image)
	s.AwaitReady(tenant, image)
	return s
}

func (s *scene) apply(objects []unstructured.Unstructured) {
	s.T.Helper()
	for i := range objects {
		require.NoError(s.T, s.Env.Client.Create(s.T.Context(), &objects[i], client.FieldValidation("Strict")))
	}
}

func (s *scene) tryPatch(object client.Object, change string) error {
	return s.Env.Client.Patch(s.T.Context(), object, lab.MergePatch(s.T, change))
}

func (s *scene) patch(object client.Object, change string) {
	s.T.Helper()
	require.NoError(s.T, s.tryPatch(object, change))
}

// await reads an object until it is as wanted.
func (s *scene) await(object client.Object, what string, is func() bool) {
	s.T.Helper()
	testkit.Eventually(s.T, func() error {
		if err := s.Read(object); err != nil || is() {
			return err
		}
		text, _ := yaml.Marshal(object)
		return fmt.Errorf("not yet %s:\n%s", what, text)
	})
}

func (s *scene) awaitCondition(object condition.Object, conditionType string, status metav1.ConditionStatus) {
	s.T.Helper()
	s.AwaitCondition(object, conditionType, func(c *metav1.Condition) bool {
		return c.Status == status && c.ObservedGeneration == object.GetGeneration()
	})
}

var (
	controlPlanes = client.HasLabels{clusterv1.MachineControlPlaneLabel}
	workers       = client.HasLabels{clusterv1.MachineDeploymentNameLabel}
)

// awaitMachines waits until exactly count of the selected machines exist, all Ready and all passing the tests.
func (s *scene) awaitMachines(selected client.ListOption, count int, tests ...func(*v1alpha1.ProxmoxMachine) bool) []v1alpha1.ProxmoxMachine {
	s.T.Helper()
	var machines v1alpha1.ProxmoxMachineList
	testkit.Eventually(s.T, func() error {
		if err := s.Env.Client.List(s.T.Context(), &machines, client.InNamespace(s.Name), selected); err != nil {
			return err
		}
		for i := range machines.Items {
			m := &machines.Items[i]
			if condition.Of(m) != nil || slices.ContainsFunc(tests, func(test func(*v1alpha1.ProxmoxMachine) bool) bool { return !test(m) }) {
				return fmt.Errorf("machine %s is not as wanted: %v\n%s", m.Name, m.Status.Conditions, s.troubles())
			}
		}
		if len(machines.Items) != count {
			return fmt.Errorf("there are %d machines, not %d\n%s", len(machines.Items), count, s.troubles())
		}
		return nil
	})
	return machines.Items
}

func (s *scene) troubles() string {
	cluster := &clusterv1.Cluster{ObjectMeta: s.Named(mainCluster)}
	_ = s.Read(cluster) // Only for a message.
	text, _ := yaml.Marshal(cluster.Status.Conditions)
	return string(text)
}

// joined reports whether Cluster API has found a machine's Node.
func (s *scene) joined(m *v1alpha1.ProxmoxMachine) bool {
	owner := &clusterv1.Machine{ObjectMeta: s.Named(m.Name)}
	return s.Read(owner) == nil && owner.Status.NodeRef.IsDefined()
}

// seed returns the bytes of a machine's seed, which is its one small disk.
func (s *scene) seed(m v1alpha1.ProxmoxMachine) string {
	s.T.Helper()
	for _, disk := range s.Sim.Snapshot().Volumes {
		if disk.Owner == int(m.Spec.Placement.VMID) && disk.Size < 16<<20 {
			data, err := s.Sim.ReadVolume(disk.Host, disk.ID, 0, int(disk.Size))
			require.NoError(s.T, err)
			return string(data)
		}
	}
	require.FailNow(s.T, "no seed", m.Name)
	return ""
}

// vms returns the tenant's.
func (s *scene) vms() map[int]sim.Guest {
	vms := map[int]sim.Guest{}
	for vmid, vm := range s.Sim.Snapshot().Guests {
		if vm.Pool == s.Pool() {
			vms[vmid] = vm
		}
	}
	return vms
}

// set writes JSON at a path, which unlike a merge patch can lead into a list.
func (s *scene) set(object client.Object, path, value string) {
	s.T.Helper()
	patch := fmt.Appendf(nil, `[{"op": "add", "path": %q, "value": %s}]`, path, value)
	require.NoError(s.T, s.Env.Client.Patch(s.T.Context(), object, client.RawPatch(types.JSONPatchType, patch)))
}
